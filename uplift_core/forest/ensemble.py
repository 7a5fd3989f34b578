"""Grows a forest: one tree a thread, each from its own seed."""

from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.forest.binning import Binning
from uplift_core.forest.choosing import TreeSample
from uplift_core.forest.criteria import CTS, EUCLIDEAN, NEEDS_RATES, VARIANCE
from uplift_core.forest.grower import grow_tree
from uplift_core.forest.histogram import MAX_TREE_ROWS, fixed_point_scale, make_records
from uplift_core.forest.leaves import node_means, node_totals
from uplift_core.forest.nodes import Tree, left_children
from uplift_core.forest.routing import find_leaves
from uplift_core.forest.sampling import halve, rows_between
from uplift_core.forest.splitting import SplitSettings
from uplift_core.forest.trees import Trees
from uplift_core.parallel import row_blocks, thread_map

SHRINKAGES = (3.0, 20.0, 100.0, 500.0, 2_500.0, 15_000.0)
MAX_SPLIT_PRIOR = 10.0
TUNING_BLOCK, TUNING_BLOCKS = 8_192, 12
CENTRING_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Rows:
    """bins: (rows, features) uint8, each column contiguous.

    weight: positive with mean 1, or empty for none.
    groups: a tree sees all of a group's rows or none, and in only one of its honest halves.
    """

    bins: Ints
    binning: Binning
    y: Floats
    arm: Ints
    arms: int
    weight: Floats
    groups: Ints | None = None

    def seen_by(self, seed: int, share: float, honest: bool) -> tuple[Ints, Ints]:
        """The rows that choose a tree's splits, and those that fill its leaves."""

        def between(low: float, high: float) -> Ints:
            # A large group can take the draw past the margin that `share` leaves.
            return rows_between(seed, 0, len(self.y), low, high, self.groups)[:MAX_TREE_ROWS]

        if honest and self.groups is not None:
            return between(0.0, share / 2), between(share / 2, share)
        seen = between(0.0, share)
        return halve(seed, seen) if honest else (seen, seen)

    def out_of_bag(
        self, trees: Trees, n_jobs: int | None, blocks: list[slice] | None = None
    ) -> Floats:
        return trees.predict_out_of_bag(self.bins, n_jobs, blocks, self.groups)

    def arm_means(self, values: Floats) -> Floats:
        mass, total = _sums_by_arm(self.arm, self.arms, values, self.weight)
        return total / mass


@dataclass(frozen=True)
class Growth:
    trees: int
    max_depth: int
    max_features: int
    min_leaf: int
    min_arm: int
    row_share: float = 0.5
    criterion: int = EUCLIDEAN
    normalise: bool = True
    honest: bool = True
    shrinkage: float | None = None  # None: the one of SHRINKAGES that does best out of bag
    seed: int = 0
    n_jobs: int | None = None


def grow_forest(rows: Rows, growth: Growth, baseline: Floats | None = None) -> tuple[Trees, float]:
    """Trees whose values are each arm's mean of y - baseline, and the shrinkage used."""
    centred = rows.y if baseline is None else rows.y - baseline
    overall = rows.arm_means(centred)
    split_on = rows.y if growth.criterion in NEEDS_RATES else centred
    if baseline is not None and growth.criterion == EUCLIDEAN:
        # Left in, the average effect adds noise to every gain in proportion to its size.
        split_on = centred - overall[rows.arm]
    if growth.shrinkage is not None:
        shrinkages = np.array([growth.shrinkage], float)
    else:
        shrinkages = np.array(SHRINKAGES if growth.row_share < 1 else [100.0])
    row_share = min(growth.row_share, 0.99 * MAX_TREE_ROWS / len(rows.y))

    def one_tree(seed: int) -> tuple[Tree, Floats]:
        splitting, filling = rows.seen_by(seed, row_share, growth.honest)
        tree = _choose_splits(rows, splitting, split_on, growth, seed)
        children, leaves = left_children(tree.links), find_leaves(tree, rows.bins.T, filling)
        totals = node_totals(children, leaves, filling, rows.arm, rows.arms, centred, rows.weight)
        return tree, node_means(children, totals, overall, shrinkages)

    seeds = np.random.default_rng(growth.seed).integers(2**62, size=growth.trees)
    grown, values = zip(*thread_map(one_tree, seeds.tolist(), growth.n_jobs), strict=True)
    options = np.concatenate(values).reshape(-1, len(shrinkages) * rows.arms)
    trees = Trees.of(grown, options, seeds, row_share, rows.bins.shape[1])
    if len(shrinkages) == 1:
        return trees, float(shrinkages[0])
    best = _best_option(trees, rows, centred, growth.n_jobs)
    chosen_values = options[:, best * rows.arms : (best + 1) * rows.arms].copy()
    return replace(trees, values=chosen_values), float(shrinkages[best])


def grow_centring(rows: Rows, growth: Growth) -> Trees:
    """A small regression forest of the outcome; out of bag, it is the cross-fitted mean."""
    row_share = min(0.5, CENTRING_ROWS / len(rows.y))
    plan = Growth(
        trees=max(4, growth.trees // 5),
        max_depth=10 if row_share == 0.5 else 8,
        max_features=max(min(rows.bins.shape[1], 8), rows.bins.shape[1] // 2),
        min_leaf=max(5, int((len(rows.y) * row_share) ** 0.5 / 3)),
        min_arm=1,
        row_share=row_share,
        criterion=VARIANCE,
        honest=False,
        shrinkage=20.0,
        seed=growth.seed + 1,
        n_jobs=growth.n_jobs,
    )
    return grow_forest(replace(rows, arm=np.zeros_like(rows.arm), arms=1), plan)[0]


def spread_blocks(rows: int) -> list[slice]:
    """At most TUNING_BLOCKS runs of rows, from all over the table."""
    blocks = row_blocks(rows, TUNING_BLOCK)
    return blocks[:: -(-len(blocks) // TUNING_BLOCKS)]


def _choose_splits(rows: Rows, chosen: Ints, target: Floats, growth: Growth, seed: int) -> Tree:
    weighted = len(rows.weight) > 0
    weight = rows.weight[chosen] if weighted else rows.weight
    columns, values, arm = (
        _own_columns(rows.bins.T, chosen),
        target.take(chosen),
        rows.arm.take(chosen),
    )
    values = values * weight if weighted else values
    scale = fixed_point_scale(values)
    records, binning = make_records(values, arm, scale), rows.binning
    sample = TreeSample(columns, records, weight, binning.bin_counts, binning.categorical)
    prior_rows = MAX_SPLIT_PRIOR if growth.shrinkage is None else growth.shrinkage
    settings = SplitSettings(
        arms=rows.arms,
        criterion=growth.criterion,
        normalise=growth.normalise and growth.criterion not in (CTS, VARIANCE),
        min_leaf=growth.min_leaf,
        min_arm=growth.min_arm,
        prior_rows=0.0 if growth.criterion == VARIANCE else min(float(prior_rows), MAX_SPLIT_PRIOR),
        unit=1 / scale,
        weighted=weighted,
    )
    return grow_tree(
        sample, settings, min(growth.max_depth, len(chosen)), growth.max_features, seed
    )


def _best_option(trees: Trees, rows: Rows, centred: Floats, n_jobs: int | None) -> int:
    """The shrinkage whose out-of-bag uplift best explains how the arms differ."""
    blocks = spread_blocks(len(rows.y))
    means = rows.out_of_bag(trees, n_jobs, blocks)
    used = np.r_[tuple(blocks)]
    arm, weight = rows.arm[used], rows.weight[used] if len(rows.weight) else np.ones(len(used))
    shares = np.bincount(arm, weight, rows.arms) / weight.sum()
    by_option = means.reshape(len(means), -1, rows.arms)
    return int(_contrast_errors(by_option, shares, arm, centred[used], weight).argmin())


@kernel
def _contrast_errors(means: Floats, shares: Floats, arm: Ints, y: Floats, weight: Floats) -> Floats:
    """means: (rows, options, arms). Every option is judged around the last one's level."""
    errors, levels = np.zeros(means.shape[1]), np.empty(means.shape[1])
    for row in range(len(y)):
        for option in range(len(errors)):
            level = 0.0
            for each in range(len(shares)):
                level += shares[each] * means[row, option, each]
            levels[option] = level
        for option in range(len(errors)):
            error = y[row] - levels[-1] - (means[row, option, arm[row]] - levels[option])
            errors[option] += weight[row] * error * error
    return errors


@kernel
def _own_columns(columns: Ints, chosen: Ints) -> Ints:
    """A tree's own copy of its rows, so that the few in use stay near the processor."""
    own = np.empty((len(columns), len(chosen)), np.uint8)
    for feature in range(len(columns)):
        source, target = columns[feature], own[feature]
        for place in range(len(chosen)):
            target[place] = source[chosen[place]]
    return own


@kernel
def _sums_by_arm(arm: Ints, arms: int, values: Floats, weight: Floats) -> tuple[Floats, Floats]:
    mass, total = np.zeros(arms), np.zeros(arms)
    for row in range(len(arm)):
        row_mass = weight[row] if len(weight) else 1.0
        mass[arm[row]] += row_mass
        total[arm[row]] += row_mass * values[row]
    return mass, total
