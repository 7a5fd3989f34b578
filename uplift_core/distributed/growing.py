"""Grows some trees on each shard, and joins them into one ordinary forest."""

import math
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.distributed.shards import Stretch, read_shard
from uplift_core.errors import InputError
from uplift_core.forest.ensemble import Rows, grow_forest
from uplift_core.forest.trees import Trees
from uplift_core.models.forest import UpliftForest
from uplift_core.models.sample import Sample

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
