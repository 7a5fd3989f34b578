"""Gives the policy's offers to the rows that are still open, within limits on all of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from uplift_core.allocation.blocks import GainBlock
from uplift_core.allocation.budget import allocate_blocks
from uplift_core.allocation.cutoff import Margin, ReturnHistogram, find_margin, take_sure_moves
from uplift_core.allocation.hull import Moves, hull_moves
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND, Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.parts import Assignments, ScoredPart, by_part
from uplift_core.campaign.record import Status
from uplift_core.metrics.policy_value import best_arm
from uplift_core.parallel import Spread, total
from uplift_core.study.spending import Charges

# Up to here the byte a row that `allocate_blocks` holds is of no account.
MOST_ROWS_WHOLE = 500_000


@dataclass(frozen=True, eq=False)
class Candidates:
    """The parts as blocks to allocate among."""

    parts: list[ScoredPart]
    charges: Charges

    def __iter__(self) -> Iterator[GainBlock]:
        return (_block(part, self.charges) for part in self.parts)


@dataclass(frozen=True, eq=False)
class Settled:
    """A part, once it is known roughly where the cut falls.

    use       of each limit, by the rows that are now sure of an offer
    in_doubt  the places in the audience of its rows that are close to the cut
    block     those rows
    """

    assignments: Assignments
    use: Floats
    in_doubt: Ints
    block: GainBlock


def allocate_parts(
    parts: list[ScoredPart], charges: Charges, limits: Limits, spread: Spread
) -> None:
    """Marks the chosen as CONTACTED in the parts' fates."""
    limits_compete = limits.max_per_offer or None not in (limits.budget, limits.max_contacts)
    if not limits.are_set:
        for part, assignments in zip(
            parts, spread(partial(_unlimited, charges), parts), strict=True
        ):
            part.save(assignments)
    elif limits_compete or parts[-1].place.stop <= MOST_ROWS_WHOLE:
        arm = allocate_blocks(Candidates(parts, charges), limits)
        for part in parts:
            part.save(_contacted(part, arm[part.place]))
    else:
        _allocate_by_cutoff(parts, charges, limits, spread)


def use_by_row(cost: Floats, arm: Ints) -> Floats:
    """What each row uses of each limit, from its (rows, arms) costs."""
    rows = np.arange(len(arm))
    use = np.zeros((len(arm), FIRST_ARM + cost.shape[1]), order="F")
    use[:, SPEND] = cost[rows, arm]
    use[:, CONTACTS] = arm > 0
    use[rows, FIRST_ARM + arm] = 1
    return use


def limits_within(limits: Limits, remaining: Floats) -> Limits:
    """The same kinds of limit, at the sizes in `remaining`."""
    return replace(
        limits,
        budget=None if limits.budget is None else float(remaining[SPEND]),
        max_contacts=None if limits.max_contacts is None else int(remaining[CONTACTS]),
        max_per_offer={offer: int(remaining[FIRST_ARM + offer]) for offer in limits.max_per_offer},
    )


def _allocate_by_cutoff(
    parts: list[ScoredPart], charges: Charges, limits: Limits, spread: Spread
) -> None:
    """Under one limit, sums from each part settle all but the rows that are close to the cut."""

    def histogram(margin: Margin, shift: int) -> ReturnHistogram:
        return total(spread, partial(_histogram, charges, limits, margin, shift), parts)

    remaining = limits.remaining(len(charges.costs.contact))
    settle = partial(_settle, charges, limits, find_margin(histogram, remaining))
    used, places, blocks = [], [], []
    for part, settled in zip(parts, spread(settle, parts), strict=True):
        part.save(settled.assignments)
        used.append(settled.use)
        places.append(settled.in_doubt)
        blocks.append(settled.block)

    left = np.maximum(remaining - np.sum(used, axis=0), 0)
    arm = allocate_blocks(blocks, limits_within(limits, left))
    in_doubt = np.concatenate(places)
    for part, rows in by_part(parts, in_doubt[arm > 0]):
        given = arm[np.searchsorted(in_doubt, part.start + rows)]
        part.save(part.assignments().marked(rows, Status.CONTACTED, given))


def _histogram(
    charges: Charges, limits: Limits, margin: Margin, shift: int, part: ScoredPart
) -> ReturnHistogram:
    return ReturnHistogram.of([_moves(_block(part, charges), limits)], margin, shift)


def _settle(charges: Charges, limits: Limits, margin: Margin, part: ScoredPart) -> Settled:
    block, arm = _block(part, charges), np.zeros(part.rows, np.int8)
    rows = np.unique(take_sure_moves(_moves(block, limits), margin, arm).row)
    arm[rows] = 0
    use = use_by_row(block.cost[arm > 0].clip(0), arm[arm > 0]).sum(axis=0)
    close = GainBlock(block.gain[rows], block.cost[rows], block.tiebreak[rows])
    return Settled(_contacted(part, arm), use, part.start + rows, close)


def _moves(block: GainBlock, limits: Limits) -> Moves:
    block.require_finite()
    nothing, remaining = np.zeros(len(block), np.int8), limits.remaining(block.gain.shape[1])
    return hull_moves(block, nothing, remaining, limits.hurdle, limits.budget is not None)


def _unlimited(charges: Charges, part: ScoredPart) -> Assignments:
    return _contacted(part, best_arm(_block(part, charges).gain))


def _block(part: ScoredPart, charges: Charges) -> GainBlock:
    return charged_block(charges, part)[0]


def charged_block(charges: Charges, part: ScoredPart) -> tuple[GainBlock, float]:
    """As `Charges.block`. Rows that are spoken for gain nothing."""
    gain, redemption = part.by_arm("priority"), part.by_arm("redemption")
    spoken_for = part.assignments().status != Status.NOT_TARGETED
    gain[spoken_for, 1:], redemption[spoken_for] = -1, 0
    return charges.block(gain, redemption, part.tiebreak())


def _contacted(part: ScoredPart, arm: Ints) -> Assignments:
    return part.assignments().marked(arm > 0, Status.CONTACTED, arm[arm > 0])
