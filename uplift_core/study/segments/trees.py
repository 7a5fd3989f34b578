"""Small trees of rules and their offers, each grown without the rows that will judge it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uplift_core.allocation.blocks import tiebreak_of
from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.send_day import SendDay
from uplift_core.experiment import Experiment
from uplift_core.metrics.policy_value import best_arm
from uplift_core.parallel import thread_map
from uplift_core.randomness import random_stream
from uplift_core.reading.source import Reading
from uplift_core.splits import Splitter
from uplift_core.study.plan import FOLDS
from uplift_core.study.segments.bands import Bands
from uplift_core.study.segments.conditions import Rule, narrowed, rule_of_each_row
from uplift_core.study.segments.splitting import (
    CATEGORY_BANDS,
    NUMBER_BANDS,
    Split,
    SplitEvidence,
    best_split,
)

MOST_RULES, DEEPEST = 8, 4
SMALLEST_SHARE = 0.04
# A tree is grown on this many of the five folds, which leaves enough to measure it on.
GROWING_FOLDS = 3
MOST_ROWS, MOST_CELLS = 400_000, 12_000_000


@dataclass(frozen=True, eq=False)
class RuleTree:
    """paths     for each leaf, the ever narrower rules from the root's to its own
    leaf      of each judged row
    grown_on  whether that row had a say in the rules
    """

    paths: list[tuple[Rule, ...]]
    leaf: Ints
    grown_on: Flags

    @property
    def rules(self) -> list[Rule]:
        return [path[-1] for path in self.paths]


@dataclass(frozen=True, eq=False)
class RuleTrees:
    """`by_fold[f]` never saw the rows whose `fold` is f."""

    fold: Ints
    by_fold: list[RuleTree]

    @property
    def shown(self) -> RuleTree:
        """Named beforehand: the best-looking of the five would flatter."""
        return self.by_fold[0]


@dataclass(frozen=True, eq=False)
class Leaf:
    path: tuple[Rule, ...]
    rows: Ints
    split: Split | None


def grow_trees(
    eval_rows: Experiment,
    expected: Floats,
    fold: Ints,
    readings: Sequence[Reading],
    seed: int,
    sent: SendDay | None = None,
) -> RuleTrees:
    """`expected` is each row's out-of-fold outcome under each arm."""
    splitter = Splitter(len(fold), eval_rows.groups)
    if fold.max() == 0:  # A single hold-out is split among itself, keeping each ID together.
        fold = splitter.alike(tiebreak_of(eval_rows.ids, seed + 2) % FOLDS).astype(np.int8)
    most = min(MOST_ROWS, MOST_CELLS // max(eval_rows.features.shape[1], 1))
    used = np.flatnonzero(splitter.uniform(random_stream("segment rows", seed)) * len(fold) < most)
    evidence = _evidence(eval_rows, expected, used, readings, sent)

    def without(left_out: int) -> RuleTree:
        grown_on = ((np.arange(FOLDS) - left_out - 1) % FOLDS < GROWING_FOLDS)[fold]
        paths = _grow(evidence, np.flatnonzero(grown_on[used]))
        leaf = rule_of_each_row([path[-1] for path in paths], eval_rows.features)
        return RuleTree(paths, leaf, grown_on)

    return RuleTrees(fold, thread_map(without, range(FOLDS)))


def _evidence(
    eval_rows: Experiment,
    expected: Floats,
    rows: Ints,
    readings: Sequence[Reading],
    sent: SendDay | None,
) -> SplitEvidence:
    features = eval_rows.features.iloc[rows]
    bands, band = [], np.empty(features.shape, np.uint8, order="F")
    for place, (_, column) in enumerate(features.items()):
        most = CATEGORY_BANDS if column.dtype == "category" else NUMBER_BANDS
        bands.append(Bands.of(column, readings, most, sent))
        band[:, place] = bands[-1].band_of(column)
    return SplitEvidence(
        bands=bands,
        band=np.ascontiguousarray(band),
        arm=eval_rows.arm[rows].astype(np.int8),
        arms=len(eval_rows.arm_names),
        residual=eval_rows.y[rows] - expected[rows].mean(axis=1, dtype=float),
        weight=1 / eval_rows.propensity[rows].astype(float),
    )


def _grow(evidence: SplitEvidence, rows: Ints) -> list[tuple[Rule, ...]]:
    """Always takes the strongest split that is left."""
    smallest = SMALLEST_SHARE * len(rows)

    def leaf(path: tuple[Rule, ...], own: Ints) -> Leaf:
        may_split = len(path) <= DEEPEST and len(own) > 2 * smallest
        return Leaf(path, own, best_split(evidence, own, smallest) if may_split else None)

    leaves = [leaf(((),), rows)]
    while len(leaves) < MOST_RULES:
        place = int(np.argmax([each.split.strength if each.split else 0 for each in leaves]))
        parent, split = leaves[place], leaves[place].split
        if split is None:
            break
        is_first = np.isin(evidence.band[parent.rows, split.feature], split.first_bands)
        sides = evidence.bands[split.feature].sides(split.first_bands)
        leaves[place : place + 1] = [
            leaf((*parent.path, narrowed(parent.path[-1], side)), parent.rows[members])
            for side, members in zip(sides, (is_first, ~is_first), strict=True)
        ]
    return [each.path for each in leaves]


def best_offers(tree: RuleTree, profit: Floats) -> Ints:
    """An arm for each rule, from (rows, arms) profit scores."""
    return _best_by_group(tree.leaf, profit, len(tree.rules))


def held_out_offers(trees: RuleTrees, profit: Floats) -> Ints:
    """An arm for each row, by rules and offers that were both chosen without its fold."""
    arm = np.zeros(len(profit), np.int8)
    for fold, tree in enumerate(trees.by_fold):
        own, set_aside = trees.fold == fold, np.int8(len(tree.rules))
        group = np.maximum(tree.leaf, own * set_aside)
        arm += own * _best_by_group(group, profit, len(tree.rules)).take(tree.leaf)
    return arm


def _best_by_group(group: Ints, profit: Floats, groups: int) -> Ints:
    group = group.astype(np.intp)
    # Profit is over sending nothing, so the control's is zero.
    totals = [np.bincount(group, column, groups)[:groups] for column in profit.T[1:]]
    return best_arm(np.column_stack([np.zeros(groups), *totals]))
