"""Who gets which offer, for the most predicted profit within the limits."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from uplift_core.allocation.blocks import GainBlock, GainBlocks
from uplift_core.allocation.cutoff import take_best_moves
from uplift_core.allocation.hull import Moves, hull_moves, move_keys
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND, Limits
from uplift_core.allocation.shadow_prices import Market, priced_arms
from uplift_core.arrays import Floats, Ints

# Another pass over every customer is not worth this share of the budget.
SMALL_CHANGE = 1e-4
ROUNDS_PER_LIMIT = 4


def allocate_blocks(blocks: Iterable[GainBlock], limits: Limits) -> Ints:
    """The arm for each row, as int8. `blocks` is read many times, in the same order."""
    audience = GainBlocks.of(blocks)
    arm: Ints = np.zeros(audience.rows, dtype=np.int8)
    if audience.rows == 0:
        return arm
    remaining = limits.remaining(audience.arms)
    used: Floats = np.zeros_like(remaining)
    if limits.max_per_offer or (limits.budget is not None and limits.max_contacts is not None):
        arm = priced_arms(Market(audience, remaining, limits.hurdle))
        used = _trim(audience, remaining, arm)
    _fill(audience, limits, arm, used)
    return arm


def _trim(audience: GainBlocks, remaining: Floats, arm: Ints) -> Floats:
    """Drop the least valuable customers from each limit that is exceeded. Returns what is used."""
    used = _used(audience, arm)
    for limit in reversed(range(len(remaining))):
        if used[limit] <= remaining[limit]:
            continue
        wanted = arm.copy()
        if limit >= FIRST_ARM:
            wanted[arm != limit - FIRST_ARM] = 0
        arm -= wanted
        only_this = np.where(np.arange(len(remaining)) == limit, remaining, np.inf)
        take_best_moves(audience, partial(_claims, wanted, limit == SPEND), only_this, arm)
        used = _used(audience, arm)
    return used


def _claims(wanted: Ints, by_return: bool, rows: slice, block: GainBlock) -> Moves:
    row = np.flatnonzero(wanted[rows])
    offer = wanted[rows][row]
    spend = np.maximum(block.cost[row, offer], 0)
    priority = block.gain[row, offer]
    if by_return:
        priority = np.divide(priority, spend, out=np.full(len(row), np.inf), where=spend > 0)
    return Moves(row, np.zeros_like(offer), offer, spend, move_keys(priority, block.tiebreak[row]))


def _fill(audience: GainBlocks, limits: Limits, arm: Ints, used: Floats) -> None:
    """Use the room that is left. Whoever one round refuses falls back on the offers still open."""
    remaining = limits.remaining(audience.arms)

    def upgrades(left: Floats, rows: slice, block: GainBlock) -> Moves:
        return hull_moves(block, arm[rows], left, limits.hurdle, limits.budget is not None)

    left = np.maximum(remaining - used, 0)
    for _ in range(ROUNDS_PER_LIMIT * len(remaining)):
        stopped_by = take_best_moves(audience, partial(upgrades, left), left, arm)
        if stopped_by is None and not limits.max_per_offer:
            return
        was_full = left[FIRST_ARM:] < 1
        left = np.maximum(remaining - _used(audience, arm), 0)
        if (left[FIRST_ARM:][was_full] >= 1).any():
            continue
        if stopped_by is None or (
            stopped_by == SPEND and left[SPEND] < SMALL_CHANGE * remaining[SPEND]
        ):
            return


def _used(audience: GainBlocks, arm: Ints) -> Floats:
    used = np.zeros(FIRST_ARM + audience.arms)
    for rows, block in audience:
        contacted = np.flatnonzero(arm[rows])
        used[SPEND] += np.maximum(block.cost[contacted, arm[rows][contacted]], 0).sum()
        used[CONTACTS] += len(contacted)
        used[FIRST_ARM:] += np.bincount(arm[rows], minlength=audience.arms)
    return used
