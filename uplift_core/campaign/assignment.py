"""Who gets what: the random slice, then the policy within the limits, then the hold-out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from uplift_core.allocation.blocks import GainBlock
from uplift_core.allocation.budget import allocate_blocks
from uplift_core.allocation.cutoff import Margin, ReturnHistogram, find_margin, take_sure_moves
from uplift_core.allocation.hull import Moves, hull_moves
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, ROUNDING, SPEND, Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.draws import Purpose, hash_uniform
from uplift_core.campaign.parts import Assignments, ScoredPart, by_part
from uplift_core.campaign.record import RANDOM, Status
from uplift_core.campaign.scoring import Scoring
from uplift_core.errors import InputError
from uplift_core.metrics.policy_value import best_arm
from uplift_core.parallel import Executor
from uplift_core.study.policies import advise
from uplift_core.study.rehearsal import Rehearsal, limits_on_targeted, rehearse
from uplift_core.study.spending import NO_SPEND, Charges, CostCalibration, Spend, calibrate_costs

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
    parts: list[ScoredPart], charges: Charges, limits: Limits, executor: Executor
) -> None:
    """Marks the chosen as CONTACTED in the parts' assignments."""
    limits_compete = limits.max_per_offer or None not in (limits.budget, limits.max_contacts)
    if not limits.are_set:
        for part, assignments in zip(
            parts, executor.map(partial(_unlimited, charges), parts), strict=True
        ):
            part.save(assignments)
    elif limits_compete or parts[-1].place.stop <= MOST_ROWS_WHOLE:
        arm = allocate_blocks(Candidates(parts, charges), limits)
        for part in parts:
            part.save(_contacted(part, arm[part.place]))
    else:
        _allocate_by_cutoff(parts, charges, limits, executor)


def _use_by_row(cost: Floats, arm: Ints) -> Floats:
    """What each row uses of each limit, from its (rows, arms) costs."""
    rows = np.arange(len(arm))
    use = np.zeros((len(arm), FIRST_ARM + cost.shape[1]), order="F")
    use[:, SPEND] = cost[rows, arm]
    use[:, CONTACTS] = arm > 0
    use[rows, FIRST_ARM + arm] = 1
    return use


def _limits_within(limits: Limits, remaining: Floats) -> Limits:
    """The same kinds of limit, at the sizes in `remaining`."""
    return replace(
        limits,
        budget=None if limits.budget is None else float(remaining[SPEND]),
        max_contacts=None if limits.max_contacts is None else int(remaining[CONTACTS]),
        max_per_offer={offer: int(remaining[FIRST_ARM + offer]) for offer in limits.max_per_offer},
    )


def _allocate_by_cutoff(
    parts: list[ScoredPart], charges: Charges, limits: Limits, executor: Executor
) -> None:
    """Under one limit, sums from each part settle all but the rows that are close to the cut."""

    def histogram(margin: Margin, shift: int) -> ReturnHistogram:
        return executor.total(partial(_histogram, charges, limits, margin, shift), parts)

    remaining = limits.remaining(len(charges.costs.contact))
    settle = partial(_settle, charges, limits, find_margin(histogram, remaining))
    used, places, blocks = [], [], []
    for part, settled in zip(parts, executor.map(settle, parts), strict=True):
        part.save(settled.assignments)
        used.append(settled.use)
        places.append(settled.in_doubt)
        blocks.append(settled.block)

    left = np.maximum(remaining - np.sum(used, axis=0), 0)
    arm = allocate_blocks(blocks, _limits_within(limits, left))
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
    use = _use_by_row(block.cost[arm > 0].clip(0), arm[arm > 0]).sum(axis=0)
    close = GainBlock(block.gain[rows], block.cost[rows], block.tiebreak[rows])
    return Settled(_contacted(part, arm), use, part.start + rows, close)


def _moves(block: GainBlock, limits: Limits) -> Moves:
    block.require_finite()
    nothing, remaining = np.zeros(len(block), np.int8), limits.remaining(block.gain.shape[1])
    return hull_moves(block, nothing, remaining, limits.hurdle, limits.budget is not None)


def _unlimited(charges: Charges, part: ScoredPart) -> Assignments:
    return _contacted(part, best_arm(_block(part, charges).gain))


def _block(part: ScoredPart, charges: Charges) -> GainBlock:
    return _charged_block(charges, part)[0]


def _charged_block(charges: Charges, part: ScoredPart) -> tuple[GainBlock, float]:
    """As `Charges.block`. Rows that are spoken for gain nothing."""
    gain, redemption = part.by_arm("priority"), part.by_arm("redemption")
    spoken_for = part.assignments().status != Status.NOT_TARGETED
    gain[spoken_for, 1:], redemption[spoken_for] = -1, 0
    return charges.block(gain, redemption, part.tiebreak())


def _contacted(part: ScoredPart, arm: Ints) -> Assignments:
    return part.assignments().marked(arm > 0, Status.CONTACTED, arm[arm > 0])


DRAW_BINS = 2**16


@dataclass(frozen=True, eq=False)
class Terms:
    """What the rows were assigned by.

    limits              what the random slice and the control's costs left for the policy's offers
    control_redemption  predicted, were all those open to the policy given the control
    """

    limits: Limits
    rehearsal: Rehearsal
    slice_costs: CostCalibration
    slice_spend: Spend
    control_redemption: float

    @property
    def costs(self) -> CostCalibration:
        return self.rehearsal.charges.costs


def assign(
    scoring: Scoring,
    parts: list[ScoredPart],
    open_rows: int,
    limits: Limits,
    holdout: float,
    executor: Executor,
) -> Terms:
    """Fills in the assignments of the screened parts. The limits bind those really contacted."""
    dr_scores, study = scoring.dr_scores, scoring.dr_scores.study
    advice, arms = advise(dr_scores, scoring.policy, study.out_of_fold), len(study.arm_names)
    slice_costs = calibrate_costs(dr_scores, advice, np.arange(len(study.eval_rows)) % arms)
    slice_spend = NO_SPEND
    if scoring.random_share:
        used = executor.total(partial(_used_by_slice, slice_costs), parts)
        slice_spend = slice_costs.total(used[FIRST_ARM:], float(used[SPEND]))
        limits = _left_by_slice(limits, used, slice_spend)

    tried = rehearse(dr_scores, advice, limits, open_rows, holdout, slice_spend)
    charges, control, saved, left = tried.charges, 0.0, 0.0, None
    if dr_scores.control_has_costs:
        control, saved = executor.total(partial(_control_and_savings, charges), parts).tolist()
    if limits.budget is not None:
        left = charges.left_for_offers(open_rows, control)
        if dr_scores.control_has_costs:
            _require_control_covered(scoring, left + (1 - holdout) * saved, limits.budget)
    allocate_parts(parts, charges, limits_on_targeted(limits, left, saved, holdout), executor)
    if holdout:
        remaining = limits.remaining(arms)
        if left is not None:
            remaining[SPEND] = max(left, -(1 - holdout) * saved) + ROUNDING * remaining[SPEND]
        cut = _first_draw_contacted(parts, charges, scoring.seed, remaining, holdout, executor)
        held_out = executor.map(partial(_held_out, scoring.seed, cut), parts)
        for part, assignments in zip(parts, held_out, strict=True):
            part.save(assignments)
    for_offers = limits if left is None else replace(limits, budget=max(left, 0))
    return Terms(for_offers, tried, slice_costs, slice_spend, control)


def stored_control_redemptions(part: ScoredPart, costs: CostCalibration) -> Floats:
    return np.asarray(part.read("control_spend"), float) - np.float32(costs.contact[0])


def _used_by_slice(costs: CostCalibration, part: ScoredPart) -> Floats:
    """Of each limit, with predicted redemptions in place of spend."""
    assignments = part.assignments()
    rows = np.isin(assignments.status, RANDOM)
    redemption = part.by_arm("redemption") + stored_control_redemptions(part, costs)[:, None]
    return np.asarray(_use_by_row(redemption[rows], assignments.arm[rows]).sum(axis=0))


def _left_by_slice(limits: Limits, used: Floats, spend: Spend) -> Limits:
    """The caps that it leaves. The budget stays whole, as its risk is shared with the policy."""
    left = limits.remaining(len(used) - FIRST_ARM) - used
    most = spend.value + spend.deviations_for(limits.budget_risk) * spend.deviation
    left[SPEND] += used[SPEND] - most
    if (left < 0).any():
        raise InputError(
            "The random slice alone could exceed the budget or a cap. Make it smaller, or raise "
            "the limit."
        )
    return replace(_limits_within(limits, left), budget=limits.budget)


def _control_and_savings(charges: Charges, part: ScoredPart) -> Floats:
    is_open = part.assignments().status == Status.NOT_TARGETED
    control = stored_control_redemptions(part, charges.costs)[is_open].sum()
    return np.array([control, _charged_block(charges, part)[1]])


def _require_control_covered(scoring: Scoring, spare: float, budget: float) -> None:
    if spare < -ROUNDING * budget:
        dr_scores = scoring.dr_scores
        needed = np.ceil(budget - spare + dr_scores.economics.fixed_cost)
        raise InputError(
            f"Everyone who is not on the list gets “{dr_scores.study.arm_names[0]}”, and that "
            f"counts against the budget. This policy needs about {needed:,.0f} at the least. "
            "Raise the budget, or choose a smaller audience or a policy with a cheaper offer."
        )


def _draws(part: ScoredPart, seed: int) -> tuple[Ints, Floats]:
    """The targeted rows, and each one's draw for the hold-out."""
    rows = np.flatnonzero(part.assignments().status == Status.CONTACTED)
    return rows, hash_uniform(part.lots()[rows], seed, Purpose.HOLD_OUT)


def _first_draw_contacted(
    parts: list[ScoredPart],
    charges: Charges,
    seed: int,
    remaining: Floats,
    share: float,
    executor: Executor,
) -> float:
    """The lowest draws are held out: `share` of them, or the few more that the limits demand.

    Where the offers cost less than the control, the budget may demand a few less.
    """

    def use_above(low: float, step: float) -> Floats:
        by_draw = executor.total(partial(_use_by_draw, charges, seed, low, step), parts)
        return np.asarray(by_draw[::-1].cumsum(axis=0)[::-1])

    def first_fitting(use: Floats) -> int:
        fitting = np.flatnonzero((use <= remaining).all(axis=1))
        leaving_enough = fitting[use[fitting, CONTACTS] <= most_contacted]
        return int(leaving_enough[0] if len(leaving_enough) else fitting.max(initial=0))

    step, has_limits = 1 / DRAW_BINS, np.isfinite(remaining).any()
    use = use_above(0.0, step)
    targeted = use[0, CONTACTS]
    most_contacted = targeted - (math.floor if has_limits else round)(share * targeted)
    cut = first_fitting(use) * step
    if not (has_limits and cut):
        return cut
    # The last bin held out may have several customers, and the limits room for some of them.
    return cut - step + first_fitting(use_above(cut - step, step**2)) * step**2


def _use_by_draw(charges: Charges, seed: int, low: float, step: float, part: ScoredPart) -> Floats:
    """(bins, limits), of the draws from `low` up. The last bin has all that are beyond the rest."""
    rows, draws = _draws(part, seed)
    rows, bins = rows[draws >= low], ((draws[draws >= low] - low) / step).clip(max=DRAW_BINS)
    use = _use_by_row(charges.cost(part.by_arm("redemption")[rows]), part.assignments().arm[rows])
    return np.column_stack([np.bincount(bins.astype(int), each, DRAW_BINS + 1) for each in use.T])


def _held_out(seed: int, cut: float, part: ScoredPart) -> Assignments:
    rows, draws = _draws(part, seed)
    assignments, held_out = part.assignments(), rows[draws < cut]
    return assignments.marked(held_out, Status.HELD_OUT, assignments.arm[held_out])
