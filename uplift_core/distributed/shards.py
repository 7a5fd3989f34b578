"""Deals the training rows into random shards, grows trees on each, and joins them.

Partitions may be sorted by arm or by date, so every shard takes its share of each one.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.draws import Purpose, hash_uniform
from uplift_core.distributed.rows import Batch, RowReader, joined
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.forest.ensemble import Rows, grow_forest
from uplift_core.forest.trees import Trees
from uplift_core.models.forest import UpliftForest
from uplift_core.models.sample import Sample
from uplift_core.reading.notes import Note, merged
from uplift_core.reading.partitions import Partition
from uplift_core.store.disk import replacing

MOST_SHARD_ROWS = 4_000_000
# The rest is for the interpreter, its libraries and the compiler.
SHARE_OF_MEMORY = 0.3


def record_type(features: int) -> np.dtype:
    return np.dtype([("bins", "u1", (features,)), ("y", "f8"), ("arm", "i1"), ("id", "u8")])


def count_shards(rows: int, features: int, memory: int | None, most_rows: int) -> int:
    # The bins are held as read, side by side and by feature; the rest is a tree's working arrays.
    bytes_a_row = 3 * features + 100
    if memory is not None:
        most_rows = min(most_rows, int(SHARE_OF_MEMORY * memory / bytes_a_row))
    return math.ceil(rows / most_rows)


@dataclass(frozen=True)
class Stretch:
    """Some records of a file."""

    path: str
    start: int
    rows: int


@dataclass(frozen=True, eq=False)
class Dealt:
    """What came of one partition.

    files   by path, where each shard's records start, and where the last one's end
    kept    its part of the run's sample of held-out rows
    arm_rows, arm_sums   of all its rows
    """

    files: dict[str, Ints]
    kept: Experiment
    arm_rows: Ints
    arm_sums: Floats
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Dealer:
    """`forest` lends its encoding, its bin edges and its order of the arms."""

    reader: RowReader
    forest: UpliftForest
    shards: int
    kept_share: float
    folder: Path

    def deal(self, partition: Partition) -> Dealt:
        arms = len(self.forest.arms_)
        files, kept = {}, []
        notes: tuple[Note, ...] = ()
        arm_rows, arm_sums = np.zeros(arms, np.int64), np.zeros(arms)
        for number, batch in enumerate(self.reader.read(partition)):
            path = self.folder / f"rows-{partition.start}-{number}"
            files[str(path)] = self._write(batch, path)
            is_kept = hash_uniform(batch.hashes, self.reader.seed, Purpose.KEPT) < self.kept_share
            kept.append(batch.rows.take(batch.is_eval & is_kept))
            arm_rows += np.bincount(batch.rows.arm, minlength=arms)
            arm_sums += np.bincount(batch.rows.arm, batch.rows.y, arms)
            notes = merged(notes + batch.notes)
        return Dealt(files, joined(kept), arm_rows, arm_sums, notes)

    def _write(self, batch: Batch, path: Path) -> Ints:
        forest, own = self.forest, batch.rows
        shard = (hash_uniform(batch.hashes, self.reader.seed, Purpose.SHARD) * self.shards).astype(
            np.intp
        )
        training = np.flatnonzero(~batch.is_eval)
        rows = training[np.argsort(shard[training], kind="stable")]
        forest_arm = np.array([forest.arms_.index(name) for name in own.arm_names])
        records = np.empty(len(rows), record_type(len(forest.encoding_.names)))
        x = forest.encoding_.transform(own.features, rows)
        records["bins"] = forest.binning_.transform(x, n_jobs=1)
        records["y"] = own.y[rows]
        records["arm"] = forest_arm[own.arm[rows]]
        records["id"] = batch.hashes[rows]
        with replacing(path) as draft:
            records.tofile(draft)
        return np.searchsorted(shard[rows], np.arange(self.shards + 1))


def stretches_of(shard: int, dealt: list[Dealt]) -> list[Stretch]:
    return [
        Stretch(path, int(starts[shard]), int(starts[shard + 1] - starts[shard]))
        for partition in dealt
        for path, starts in partition.files.items()
    ]


def read_shard(stretches: list[Stretch], features: int) -> np.ndarray:
    kind = record_type(features)
    records = np.empty(sum(stretch.rows for stretch in stretches), kind)
    filled = 0
    for stretch in stretches:
        found = np.fromfile(stretch.path, kind, stretch.rows, offset=stretch.start * kind.itemsize)
        records[filled : filled + stretch.rows] = found
        filled += stretch.rows
    return records


# Few enough that a lone shard's trees still spread over several workers.
MOST_TREES_A_TASK = 25


@dataclass(frozen=True)
class Order:
    """One task. Only a shard's first counts its repeated IDs."""

    stretches: list[Stretch]
    trees: int
    seed: int
    is_first: bool


@dataclass(frozen=True, eq=False)
class Grown:
    trees: Trees
    repeated_ids: int


@dataclass(frozen=True, eq=False)
class Grower:
    """`forest` was fitted on the sample. It lends its settings, centring and shrinkage."""

    forest: UpliftForest
    shards: int

    def orders(self, shards: list[list[Stretch]], seed: int) -> list[Order]:
        """Every shard gets the same number of trees, so that every row counts alike."""
        each = math.ceil(self.forest.n_estimators / self.shards)
        rng = np.random.default_rng(seed)
        return [
            Order(shard, min(each - done, MOST_TREES_A_TASK), int(rng.integers(2**30)), done == 0)
            for shard in shards
            for done in range(0, each, MOST_TREES_A_TASK)
        ]

    def grow(self, order: Order) -> Grown:
        forest, binning = self.forest, self.forest.binning_
        records = read_shard(order.stretches, len(binning.edges))
        bins, y, arm = (np.asfortranarray(records[name]) for name in ("bins", "y", "arm"))
        repeats = np.count_nonzero(np.diff(np.sort(records["id"])) == 0) if order.is_first else 0
        del records
        if np.bincount(arm, minlength=len(forest.arms_)).min() == 0:
            raise InputError("An arm has too few customers to train on a cluster. Leave it out.")
        usual = forest.growth(Sample(bins, binning.categorical, y, arm, tuple(forest.arms_)), 0)
        growth = replace(
            usual,
            trees=order.trees,
            # The share is one of the whole table, as far as a shard can supply it.
            row_share=min(1.0, usual.row_share * self.shards),
            # A shard has too few trees to choose this out of bag.
            shrinkage=forest.shrinkage_,
            seed=order.seed,
            n_jobs=1,
        )
        baseline = None if forest.centring_ is None else forest.centring_.predict(bins, 1)[:, 0]
        rows = Rows(bins, binning, y, arm, len(forest.arms_), np.empty(0))
        return Grown(grow_forest(rows, growth, baseline)[0], int(repeats))


def join_trees(parts: list[Trees]) -> Trees:
    """No row of any one table is out of bag for them, which a `row_share` of 1 says."""
    sizes = np.concatenate([np.diff(part.starts) for part in parts])
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("links", "rules", "traffic", "values", "seeds")
    }
    starts = np.cumsum([0, *sizes])
    return Trees(**arrays, starts=starts, row_share=1.0, features=parts[0].features)
