"""Finds the best split of one feature from its histogram.

A split is a *rule*: 256 bits, one a bin, set where the bin goes right. Thresholds, sets of
categories and the side that blanks take are all rules.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.binning import BLANK, MAX_BINS
from uplift_core.forest.criteria import node_worth, normaliser
from uplift_core.forest.histogram import count_of, sum_of

RULE_WORDS = MAX_BINS // 64
NO_SPLIT = -np.inf
LEFT, RIGHT, PARENT = range(3)


class SplitSettings(NamedTuple):
    arms: int
    criterion: int
    weighted: bool
    normalise: bool
    min_leaf: int
    min_arm: int
    prior_rows: float  # a child's arm means are pulled to its parent's by this many rows
    unit: float  # the outcome that 1 stands for in a cell's sum


class Sides(NamedTuple):
    """Totals by arm for the LEFT and RIGHT of a candidate split and for their PARENT."""

    cells: Ints  # (3, arms)
    mass: Floats  # (3, arms): summed row weights
    means: Floats  # (3, arms)
    order: Ints  # the occupied bins, in the order that they are moved left
    keys: Floats


@kernel
def make_sides(arms: int) -> Sides:
    order, keys = np.zeros(MAX_BINS + 1, np.uint8), np.zeros(MAX_BINS)
    return Sides(
        np.zeros((3, arms), np.int64), np.zeros((3, arms)), np.zeros((3, arms)), order, keys
    )


@inner_kernel
def goes_right(rule: Ints, bin_: int) -> np.uint64:
    word, bit = np.uint64(bin_) >> np.uint64(6), np.uint64(bin_) & np.uint64(63)
    return np.uint64((rule[word] >> bit) & np.uint64(1))


@inner_kernel
def shrunk_mean(cell: int, mass: float, prior: float, settings: SplitSettings) -> float:
    total = sum_of(cell) * settings.unit + settings.prior_rows * prior
    return total / (mass + settings.prior_rows) if mass > 0 else prior


@inner_kernel
def best_split(
    cells: Ints,
    mass: Floats,
    categorical: bool,
    offer: int,
    sides: Sides,
    settings: SplitSettings,
    to_beat: float,
    rule: Ints,
) -> float:
    """The best score so far; where this feature gives it, `rule` is overwritten.

    cells, mass: (arms, bins), the latter read only for weighted rows. Categories are lined up
    by their uplift for `offer`, and then cut like numbers.
    """
    occupied = _list_occupied(cells, settings.arms, sides.order)
    if categorical:
        _sort_by_uplift(cells, mass, offer, sides, occupied, settings)
    # Blanks are tried on the left, and then on the right by moving them to the end.
    sides.order[occupied] = BLANK
    has_blanks = not categorical and sides.order[0] == BLANK
    for shift in range(1 + has_blanks):
        order = sides.order[shift : shift + occupied]
        score, cut, mostly_right = _best_cut(cells, mass, order, sides, settings, to_beat)
        if score > to_beat:
            to_beat = score
            _write_rule(order, cut, categorical, mostly_right, rule)
    return to_beat


@inner_kernel
def _list_occupied(cells: Ints, arms: int, order: Ints) -> int:
    occupied = 0
    for bin_ in range(cells.shape[1]):
        seen = 0
        for arm in range(arms):
            seen |= cells[arm, bin_]
        order[np.uint64(occupied)] = bin_
        occupied += seen != 0
    return occupied


@inner_kernel
def _sort_by_uplift(
    cells: Ints, mass: Floats, offer: int, sides: Sides, occupied: int, settings: SplitSettings
) -> None:
    order, keys = sides.order, sides.keys
    for done in range(occupied):
        bin_ = order[done]
        key = 0.0
        # With a single arm, as when centring, the key is its mean.
        for arm, sign in ((offer, 1.0), (0, -1.0 if offer else 0.0)):
            rows = mass[arm, bin_] if settings.weighted else count_of(cells[arm, bin_])
            key += sign * shrunk_mean(cells[arm, bin_], rows, sides.means[PARENT, arm], settings)
        slot = done
        while slot > 0 and keys[slot - 1] > key:
            keys[slot], order[slot] = keys[slot - 1], order[slot - 1]
            slot -= 1
        keys[slot], order[slot] = key, bin_


@inner_kernel
def _best_cut(
    cells: Ints, mass: Floats, order: Ints, sides: Sides, settings: SplitSettings, to_beat: float
) -> tuple[float, int, bool]:
    """The score, how many bins of `order` go left, and whether most rows go right."""
    arms = settings.arms
    parent_mass, parent_rows = 0.0, 0
    for arm in range(arms):
        sides.cells[LEFT, arm], sides.mass[LEFT, arm] = 0, 0.0
        parent_mass += sides.mass[PARENT, arm]
        parent_rows += count_of(sides.cells[PARENT, arm])
    parent_worth = node_worth(settings.criterion, sides.means[PARENT], settings.arms)
    best_cut, mostly_right = 0, False
    for position in range(len(order) - 1):
        left_rows, fewest = 0, parent_rows
        for arm in range(arms):
            sides.cells[LEFT, arm] += cells[arm, order[position]]
            rows = count_of(sides.cells[LEFT, arm])
            left_rows += rows
            fewest = min(fewest, rows, count_of(sides.cells[PARENT, arm]) - rows)
            if settings.weighted:
                sides.mass[LEFT, arm] += mass[arm, order[position]]
            else:
                sides.mass[LEFT, arm] = rows
        if fewest < settings.min_arm or min(left_rows, parent_rows - left_rows) < settings.min_leaf:
            continue
        score = _children_worth(sides, settings) / parent_mass - parent_worth
        # The normaliser is at least 1/2, so most candidates lose without it.
        if settings.normalise and score > 0 and 2 * score > to_beat:
            score /= normaliser(settings.criterion, sides.mass[LEFT], sides.mass[PARENT], arms)
        if score > to_beat:
            to_beat, best_cut, mostly_right = score, position + 1, 2 * left_rows < parent_rows
    return to_beat, best_cut, mostly_right


@inner_kernel
def _children_worth(sides: Sides, settings: SplitSettings) -> float:
    cells, mass, means = sides.cells, sides.mass, sides.means
    left_mass = right_mass = 0.0
    for arm in range(settings.arms):
        left, right = mass[LEFT, arm], mass[PARENT, arm] - mass[LEFT, arm]
        right_cell = cells[PARENT, arm] - cells[LEFT, arm]
        means[LEFT, arm] = shrunk_mean(cells[LEFT, arm], left, means[PARENT, arm], settings)
        means[RIGHT, arm] = shrunk_mean(right_cell, right, means[PARENT, arm], settings)
        left_mass += left
        right_mass += right
    left_worth = node_worth(settings.criterion, means[LEFT], settings.arms)
    return left_mass * left_worth + right_mass * node_worth(
        settings.criterion, means[RIGHT], settings.arms
    )


@inner_kernel
def _write_rule(order: Ints, cut: int, categorical: bool, mostly_right: bool, rule: Ints) -> None:
    """Blanks and categories that the node never saw follow the majority of its rows."""
    ones = ~np.uint64(0)
    if categorical:
        for word in range(RULE_WORDS):
            rule[word] = ones if mostly_right else np.uint64(0)
        for position in range(len(order)):
            _send(rule, order[position], position >= cut)
        return
    # An empty stretch of bins is cut in the middle, unless the split only parts blanks.
    last_left, next_right = int(np.int64(order[cut - 1])), int(np.int64(order[cut]))
    first_right = (last_left + next_right) // 2 + 1
    if last_left == BLANK or next_right == BLANK:
        first_right = 1 if last_left == BLANK else MAX_BINS
    for word in range(RULE_WORDS):
        left_bits = max(first_right - 64 * word, 0)
        rule[word] = ones << np.uint64(left_bits) if left_bits < 64 else np.uint64(0)
    blanks_right = order[len(order) - 1] == BLANK or (order[0] != BLANK and mostly_right)
    _send(rule, BLANK, blanks_right)


@inner_kernel
def _send(rule: Ints, bin_: int, right: bool) -> None:
    bit = np.uint64(1) << np.uint64(bin_ % 64)
    rule[bin_ // 64] = rule[bin_ // 64] | bit if right else rule[bin_ // 64] & ~bit
