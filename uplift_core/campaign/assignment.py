"""Who gets what: the random slice, then the policy within the limits, then the hold-out."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, ROUNDING, SPEND, Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.allocation import allocate_parts, charged_block, limits_within, use_by_row
from uplift_core.campaign.draws import Purpose, hash_uniform
from uplift_core.campaign.parts import Assignments, ScoredPart
from uplift_core.campaign.record import RANDOM, Status
from uplift_core.campaign.scoring import Scoring
from uplift_core.errors import InputError
from uplift_core.parallel import Spread, total
from uplift_core.study.policies import advise
from uplift_core.study.rehearsal import Rehearsal, limits_on_targeted, rehearse
from uplift_core.study.spending import NO_SPEND, Charges, CostCalibration, Spend, calibrate_costs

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
    spread: Spread,
) -> Terms:
    """Fills in the fates of the screened parts. The limits bind those really contacted."""
    dr_scores, study = scoring.dr_scores, scoring.dr_scores.study
    advice, arms = advise(dr_scores, scoring.policy, study.out_of_fold), len(study.arm_names)
    slice_costs = calibrate_costs(dr_scores, advice, np.arange(len(study.eval_rows)) % arms)
    slice_spend = NO_SPEND
    if scoring.random_share:
        used = total(spread, partial(_used_by_slice, slice_costs), parts)
        slice_spend = slice_costs.total(used[FIRST_ARM:], float(used[SPEND]))
        limits = _left_by_slice(limits, used, slice_spend)

    tried = rehearse(dr_scores, advice, limits, open_rows, holdout, slice_spend)
    charges, control, saved, left = tried.charges, 0.0, 0.0, None
    if dr_scores.control_has_costs:
        control, saved = total(spread, partial(_control_and_savings, charges), parts).tolist()
    if limits.budget is not None:
        left = charges.left_for_offers(open_rows, control)
        if dr_scores.control_has_costs:
            _require_control_covered(scoring, left + (1 - holdout) * saved, limits.budget)
    allocate_parts(parts, charges, limits_on_targeted(limits, left, saved, holdout), spread)
    if holdout:
        remaining = limits.remaining(arms)
        if left is not None:
            remaining[SPEND] = max(left, -(1 - holdout) * saved) + ROUNDING * remaining[SPEND]
        cut = _first_draw_contacted(parts, charges, scoring.seed, remaining, holdout, spread)
        held_out = spread(partial(_held_out, scoring.seed, cut), parts)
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
    return np.asarray(use_by_row(redemption[rows], assignments.arm[rows]).sum(axis=0))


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
    return replace(limits_within(limits, left), budget=limits.budget)


def _control_and_savings(charges: Charges, part: ScoredPart) -> Floats:
    is_open = part.assignments().status == Status.NOT_TARGETED
    control = stored_control_redemptions(part, charges.costs)[is_open].sum()
    return np.array([control, charged_block(charges, part)[1]])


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
    spread: Spread,
) -> float:
    """The lowest draws are held out: `share` of them, or the few more that the limits demand.

    Where the offers cost less than the control, the budget may demand a few less.
    """

    def use_above(low: float, step: float) -> Floats:
        by_draw = total(spread, partial(_use_by_draw, charges, seed, low, step), parts)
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
    use = use_by_row(charges.cost(part.by_arm("redemption")[rows]), part.assignments().arm[rows])
    return np.column_stack([np.bincount(bins.astype(int), each, DRAW_BINS + 1) for each in use.T])


def _held_out(seed: int, cut: float, part: ScoredPart) -> Assignments:
    rows, draws = _draws(part, seed)
    assignments, held_out = part.assignments(), rows[draws < cut]
    return assignments.marked(held_out, Status.HELD_OUT, assignments.arm[held_out])
