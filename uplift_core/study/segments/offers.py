"""The offer that each rule gets at the present costs."""

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.metrics.policy_value import best_arm
from uplift_core.study.segments.trees import RuleTree, RuleTrees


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
