"""Finds the best split of one feature from its histogram.

The occupied bins are lined up, and cut c sends the first c + 1 of them left. Each stage handles
all cuts before the next begins, which lets it vectorise.
"""

from typing import NamedTuple

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.binning import BLANK, MAX_BINS
from uplift_core.forest.criteria import LEAST_NORMALISER, node_worths, normalise
from uplift_core.forest.histogram import count_of, sum_of
from uplift_core.forest.rules import write_set, write_threshold

NO_SPLIT = -np.inf


class SplitSettings(NamedTuple):
    arms: int
    criterion: int
    weighted: bool
    normalise: bool
    min_leaf: int
    min_arm: int
    prior_rows: float  # a child's arm means are pulled to its parent's by this many rows
    unit: float  # the outcome that 1 stands for in a cell's sum


class Parent(NamedTuple):
    """The node to split, by arm. Mass is summed row weights."""

    cells: Ints
    mass: Floats
    means: Floats


class Histogram(NamedTuple):
    """One feature's, at `slot` of a batch. `mass` is read only for weighted rows."""

    cells: Ints  # (arms, slots, bins)
    mass: Floats
    slot: int
    bins: int


class Cuts(NamedTuple):
    """Room to work in."""

    order: Ints  # the occupied bins, in the order that they are moved left
    left_cells: Ints  # (arms, cuts)
    left_mass: Floats  # (arms + 1, cuts), the last for all arms together
    means: Floats  # (arms, nodes): each allowed cut's left child, then each right one, the parent
    worths: Floats  # (nodes,)
    scores: Floats  # (cuts,)


@kernel
def make_room(arms: int) -> tuple[Parent, Cuts]:
    return Parent(np.zeros(arms, np.int64), np.zeros(arms), np.zeros(arms)), Cuts(
        np.zeros(MAX_BINS + 1, np.uint8),
        np.zeros((arms, MAX_BINS), np.int64),
        np.zeros((arms + 1, MAX_BINS)),
        np.zeros((arms, 2 * MAX_BINS)),
        np.zeros(2 * MAX_BINS),
        np.zeros(MAX_BINS),
    )


@inner_kernel
def shrunk_mean(cell: int, mass: float, prior: float, settings: SplitSettings) -> float:
    total = sum_of(cell) * settings.unit + settings.prior_rows * prior
    return total / (mass + settings.prior_rows) if mass > 0 else prior


@inner_kernel
def best_split(
    histogram: Histogram,
    categorical: bool,
    offer: int,
    workspace: tuple[Parent, Cuts],
    settings: SplitSettings,
    to_beat: float,
    rule: Ints,
) -> float:
    """The best score so far; where this feature gives it, `rule` is overwritten.

    Categories are lined up by their uplift for `offer`, and then cut like numbers.
    """
    parent, cuts = workspace
    occupied = _list_occupied(histogram, cuts)
    if categorical:
        _sort_by_uplift(histogram, offer, workspace, occupied, settings)
    # Blanks are tried on the left, and then on the right by moving them to the end.
    cuts.order[occupied] = BLANK
    has_blanks = not categorical and cuts.order[0] == BLANK
    for shift in range(1 + has_blanks):
        order = cuts.order[shift : shift + occupied]
        _accumulate(histogram, order, cuts, settings.weighted)
        first, stop = _allowed_cuts(occupied - 1, workspace, settings)
        if first >= stop:
            continue
        score, cut = _best_cut(first, stop, workspace, settings, to_beat)
        if score > to_beat:
            to_beat = score
            mostly_right = 2 * cuts.left_mass[settings.arms, cut] < _total(parent.mass)
            if categorical:
                write_set(order, cut + 1, mostly_right, rule)
            else:
                write_threshold(order, cut + 1, mostly_right, rule)
    return to_beat


@inner_kernel
def _list_occupied(histogram: Histogram, cuts: Cuts) -> int:
    cells, _, slot, bins = histogram
    seen = cuts.left_cells[0]
    for bin_ in range(bins):
        seen[bin_] = cells[0, slot, bin_]
    for arm in range(1, len(cells)):
        for bin_ in range(bins):
            seen[bin_] |= cells[arm, slot, bin_]
    occupied = np.uint64(0)
    for bin_ in range(bins):
        cuts.order[occupied] = bin_
        occupied += np.uint64(seen[bin_] != 0)
    return int(np.int64(occupied))


@inner_kernel
def _sort_by_uplift(
    histogram: Histogram,
    offer: int,
    workspace: tuple[Parent, Cuts],
    occupied: int,
    settings: SplitSettings,
) -> None:
    parent, cuts = workspace
    order, keys = cuts.order, cuts.scores
    cells, mass = histogram.cells[:, histogram.slot], histogram.mass[:, histogram.slot]
    for done in range(occupied):
        bin_ = order[done]
        key = 0.0
        # With a single arm, as when centring, the key is its mean.
        for arm, sign in ((offer, 1.0), (0, -1.0 if offer else 0.0)):
            rows = mass[arm, bin_] if settings.weighted else count_of(cells[arm, bin_])
            key += sign * shrunk_mean(cells[arm, bin_], rows, parent.means[arm], settings)
        slot = done
        while slot > 0 and keys[slot - 1] > key:
            keys[slot], order[slot] = keys[slot - 1], order[slot - 1]
            slot -= 1
        keys[slot], order[slot] = key, bin_


@inner_kernel
def _accumulate(histogram: Histogram, order: Ints, cuts: Cuts, weighted: bool) -> None:
    cells, mass, slot, _ = histogram
    for arm in range(len(cells)):
        left_cell, left_mass = 0, 0.0
        for cut in range(len(order)):
            left_cell += cells[arm, slot, order[cut]]
            cuts.left_cells[arm, cut] = left_cell
        for cut in range(len(order) if weighted else 0):
            left_mass += mass[arm, slot, order[cut]]
            cuts.left_mass[arm, cut] = left_mass


@inner_kernel
def _allowed_cuts(
    count: int, workspace: tuple[Parent, Cuts], settings: SplitSettings
) -> tuple[int, int]:
    """The first, and one past the last, that leave each side rows enough."""
    first, stop = 0, count
    while first < stop and not _has_enough(first, False, workspace, settings):
        first += 1
    while first < stop and not _has_enough(stop - 1, True, workspace, settings):
        stop -= 1
    return first, stop


@inner_kernel
def _has_enough(
    cut: int, right: bool, workspace: tuple[Parent, Cuts], settings: SplitSettings
) -> bool:
    parent, cuts = workspace
    rows, fewest = 0, settings.min_arm
    for arm in range(settings.arms):
        left = cuts.left_cells[arm, np.uint64(cut)]
        own = count_of(parent.cells[arm] - left if right else left)
        rows, fewest = rows + own, min(fewest, own)
    return rows >= settings.min_leaf and fewest >= settings.min_arm


@inner_kernel
def _best_cut(
    first: int, stop: int, workspace: tuple[Parent, Cuts], settings: SplitSettings, to_beat: float
) -> tuple[float, int]:
    parent, cuts = workspace
    count, mass = stop - first, _total(parent.mass)
    _child_means(first, stop, workspace, settings)
    worths, scores = cuts.worths[: 2 * count + 1], cuts.scores[:count]
    node_worths(settings.criterion, cuts.means, worths)
    left_mass, right_worths = cuts.left_mass[settings.arms][first:stop], worths[count:]
    parent_worth, per_mass, contenders = worths[2 * count], 1 / mass, 0
    bar = to_beat * LEAST_NORMALISER if settings.normalise else to_beat
    for cut in range(count):
        lead = left_mass[cut] * per_mass * (worths[cut] - right_worths[cut])
        scores[cut] = lead + right_worths[cut] - parent_worth
        contenders += scores[cut] > bar
    if contenders == 0:
        return NO_SPLIT, 0
    if settings.normalise:
        left = cuts.left_mass[0][first:stop], left_mass
        normalise(settings.criterion, left, (parent.mass[0], mass), scores)
    best, best_cut = to_beat, 0
    for cut in range(count):
        if scores[cut] > best:
            best, best_cut = scores[cut], cut
    return best, first + best_cut


@inner_kernel
def _child_means(
    first: int, stop: int, workspace: tuple[Parent, Cuts], settings: SplitSettings
) -> None:
    parent, cuts = workspace
    count, all_arms = stop - first, cuts.left_mass[settings.arms][first:stop]
    for arm in range(settings.arms):
        cells, left_mass = cuts.left_cells[arm][first:stop], cuts.left_mass[arm][first:stop]
        cell, mass, prior = parent.cells[arm], parent.mass[arm], parent.means[arm]
        for cut in range(0 if settings.weighted else count):
            left_mass[cut] = count_of(cells[cut])
        for cut in range(count):
            all_arms[cut] = left_mass[cut] + (all_arms[cut] if arm else 0.0)
        left, right = cuts.means[arm], cuts.means[arm][count:]
        for cut in range(count):
            left[cut] = shrunk_mean(cells[cut], left_mass[cut], prior, settings)
        for cut in range(count):
            right[cut] = shrunk_mean(cell - cells[cut], mass - left_mass[cut], prior, settings)
        right[count] = prior


@inner_kernel
def _total(by_arm: Floats) -> float:
    total = 0.0
    for value in by_arm:
        total += value
    return total
