"""A campaign's allocation, tried on the test's evaluation rows under the same limits per head.

The Policy page shows this allocation, and a list is made at its charges.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.allocation.blocks import GainBlock
from uplift_core.allocation.budget import allocate_blocks
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND, Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.metrics.policy_value import Choice, best_arm
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import Advice
from uplift_core.study.spending import (
    NO_SPEND,
    Charges,
    CostCalibration,
    Spend,
    calibrate_costs,
    contact_costs,
    control_redemptions,
    redemptions,
)

# A limit that comes to fewer test rows than this is tried on this many, and scaled down after.
FEWEST_ALLOCATED = 30
# Corrected costs move the budget's cut, and so whom they should be corrected on. They have
# settled once they change by less than this share of their own error.
MOST_CORRECTIONS, SETTLED = 5, 0.2


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """arm        of each test row
    customers  of the audience who are targeted with each arm, the control first
    """

    charges: Charges
    arm: Ints
    customers: Floats

    def total(self, by_arm: Floats) -> Floats:
        """For each arm, the audience's sum of a figure that each test row has under it."""
        arms = len(self.customers)
        sums = np.bincount(self.arm, Choice(self.arm).collect(by_arm), arms)
        return np.asarray(self.customers * sums / np.bincount(self.arm, minlength=arms).clip(1))


def rehearse(
    dr_scores: DRScores,
    advice: Advice,
    limits: Limits,
    audience: int,
    holdout: float = 0.0,
    committed: Spend = NO_SPEND,
) -> Rehearsal:
    """`advice` is for the test's rows; `limits` are totals for `audience` customers.

    They bind those who are not held out. `committed` is spend that the budget must also cover.
    """
    # As an audience's are stored, so that a list of these same customers breaks ties alike.
    priority = advice.priority.astype(np.float32).astype(float)
    redemption = redemptions(dr_scores, advice).astype(np.float32).astype(float)
    control = audience * float(control_redemptions(dr_scores, advice).mean())
    scale = len(priority) / max(audience, 1)

    def at(charges: Charges) -> Rehearsal:
        block, saved = charges.block(priority, redemption, dr_scores.study.tiebreak)
        left = None if limits.budget is None else charges.left_for_offers(audience, control)
        remaining = limits_on_targeted(limits, left, saved / scale, holdout)
        arm, customers = _allocate(block, remaining, scale, can_widen_budget=not saved)
        return Rehearsal(charges, arm, np.append(audience - customers.sum(), customers))

    tried = at(Charges(CostCalibration(contact_costs(dr_scores)), limits, 0.0, committed.value))
    for done in range(MOST_CORRECTIONS):
        costs = calibrate_costs(dr_scores, advice, tried.arm)
        predicted = control + (1 - holdout) * float(tried.total(redemption).sum())
        charges = Charges.for_risk(costs, limits, predicted, committed)
        if limits.budget is None or not (costs.error or committed.deviation or costs.factor != 1):
            return replace(tried, charges=charges)
        before, tried = tried, at(charges)
        change = abs(costs.factor - before.charges.costs.factor)
        if np.array_equal(before.arm, tried.arm) or (done and change <= SETTLED * costs.error):
            break
    return tried


def limits_on_targeted(limits: Limits, left: float | None, saved: float, holdout: float) -> Limits:
    """With the budget that is `left` for offers, and room for those who will be held out."""
    wider = limits.scaled(1 / (1 - holdout))
    return wider if left is None else replace(wider, budget=max(left / (1 - holdout) + saved, 0))


def _allocate(
    block: GainBlock, limits: Limits, scale: float, can_widen_budget: bool
) -> tuple[Ints, Floats]:
    """Each row's arm, and the audience's customers on each offer. A row is 1 / `scale` of them."""
    arms = block.gain.shape[1]
    if not limits.are_set:
        arm = best_arm(block.gain)
        return arm, np.bincount(arm, minlength=arms)[1:] / scale
    if scale >= 1:
        arm = allocate_blocks([block.contiguous()], limits.scaled(scale))
        return arm, np.bincount(arm, minlength=arms)[1:] / scale
    one_offer = max(float(block.cost[:, 1:].mean(axis=0).max()), 0) if can_widen_budget else 0.0
    arm = allocate_blocks([block.contiguous()], _rounded_up(limits, scale, one_offer))
    return arm, _customers_within(limits, block, arm, scale)


def _customers_within(limits: Limits, block: GainBlock, arm: Ints, scale: float) -> Floats:
    """Whole rows stand for too many or too few customers. This meets the limits as a list would."""
    arms = block.gain.shape[1]
    remaining, cost = limits.remaining(arms), Choice(arm).collect(block.cost).clip(0) * (arm > 0)
    remaining[CONTACTS] = min(remaining[CONTACTS], len(arm) / scale)
    customers = np.bincount(arm, minlength=arms)[1:] / scale
    spend = np.bincount(arm, cost, arms)[1:] / scale
    kept = np.ones(arms - 1)
    is_a_row_short = 0 < remaining[SPEND] - spend.sum() < cost.max() / scale
    if is_a_row_short and not np.array_equal(arm, best_arm(block.gain)):
        kept *= remaining[SPEND] / spend.sum()
    kept = np.minimum(kept, remaining[FIRST_ARM + 1 :] / customers.clip(1))
    for limit, use in ((CONTACTS, customers), (SPEND, spend)):
        if kept @ use > remaining[limit]:
            kept *= remaining[limit] / (kept @ use)
    return np.where(np.isclose(kept, 1, 1e-9), customers, np.floor(kept * customers + 1e-6))


def _rounded_up(limits: Limits, scale: float, one_offer: float) -> Limits:
    def rows(cap: int) -> int:
        return min(max(math.ceil(cap * scale), FEWEST_ALLOCATED), cap)

    budget = limits.budget
    if budget is not None:
        budget = min(max(budget * scale, FEWEST_ALLOCATED * one_offer), budget)
    return replace(
        limits,
        budget=budget,
        max_contacts=None if limits.max_contacts is None else rows(limits.max_contacts),
        max_per_offer={offer: rows(cap) for offer, cap in limits.max_per_offer.items()},
    )
