"""Deals the training rows, binned, into random shards that each fit a worker's memory.

Partitions may be sorted by arm or by date, so every shard takes its share of each one.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.draws import Purpose, hash_uniform
from uplift_core.distributed.rows import Batch, RowReader, joined
from uplift_core.experiment import Experiment
from uplift_core.models.forest import UpliftForest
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
            arm_sums += np.bincount(batch.rows.arm, batch.rows.outcome, arms)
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
        records["y"] = own.outcome[rows]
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
