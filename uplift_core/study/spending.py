"""What a policy will really spend, and what to charge its offers so that a budget holds.

Contact costs are exact. Redemptions are predicted, and a policy favours customers whose
predictions happen to flatter them, so the predictions are scaled to what test customers,
chosen in the same way, really redeemed.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uplift_core.allocation.blocks import GainBlock, Hashes
from uplift_core.allocation.limits import Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.economics import over_nothing
from uplift_core.metrics.estimate import Estimate, critical_value
from uplift_core.metrics.policy_value import Choice, best_arm
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import Advice
from uplift_core.study.projection import reference_rows_by_offer

# How far predicted redemptions may plausibly be off, before any test row is seen.
PRIOR_ERROR = 0.5


@dataclass(frozen=True)
class Spend:
    """A total, of which `redeemed` is paid only on a purchase.

    error   the standard error that the test leaves in it
    luck    the variance of what the campaign's own customers happen to redeem
    tail    as in CostCalibration
    """

    value: float = 0.0
    redeemed: float = 0.0
    error: float = 0.0
    luck: float = 0.0
    tail: float = 1.0

    def __add__(self, other: "Spend") -> "Spend":
        """One test is behind both errors, so they are taken to go together."""
        return Spend(
            self.value + other.value,
            self.redeemed + other.redeemed,
            self.error + other.error,
            self.luck + other.luck,
            max(self.tail, other.tail),
        )

    @property
    def deviation(self) -> float:
        return math.sqrt(self.error**2 + self.luck)

    @property
    def estimate(self) -> Estimate:
        value, z = round(self.value, 8), critical_value()
        return Estimate(value, *(value + self._stretched(end) * self.deviation for end in (-z, z)))

    def deviations_for(self, risk: float) -> float:
        """How far above the value lies the spend that is passed with that chance."""
        return self._stretched(NormalDist().inv_cdf(1 - risk))

    def _stretched(self, z: float) -> float:
        """To a lognormal's tail: a test that missed the large orders looks cheap and certain."""
        if not (self.redeemed and self.deviation):
            return z
        spread = min(self.tail * self.deviation / abs(self.redeemed), PRIOR_ERROR)
        return math.expm1(z * spread) / spread


NO_SPEND = Spend()


@dataclass(frozen=True, eq=False)
class CostCalibration:
    """Real redemptions are `factor` times the predicted, give or take `error`.

    contact  each arm's exact cost of contact
    noise    the variance of what customers happen to redeem, for each unit predicted
    tail     1 where all redemptions are of one size, and more where a few are far larger
    """

    contact: Floats
    factor: float = 1.0
    error: float = 0.0
    noise: float = 0.0
    tail: float = 1.0

    def cost(self, redemption: Floats, surcharge: float = 0.0) -> Floats:
        """(rows, arms) expected spend over the control's, from `redemptions`."""
        return self.contact - self.contact[0] + (self.factor + surcharge) * redemption.astype(float)

    def total(self, customers: Floats | Ints, redemption: float) -> Spend:
        """From the customers on each arm, the control too, and all their predicted redemptions."""
        redeemed, size = self.factor * redemption, abs(redemption)
        value = float(customers @ self.contact) + redeemed
        return Spend(value, redeemed, self.error * size, self.noise * size, self.tail)


@dataclass(frozen=True, eq=False)
class Charges:
    """Costs at which whatever fits the budget also keeps the risk of passing it.

    surcharge  on each unit of predicted redemptions
    reserve    set aside first, with whatever is already committed
    """

    costs: CostCalibration
    limits: Limits
    surcharge: float = 0.0
    reserve: float = 0.0

    @classmethod
    def for_risk(
        cls, costs: CostCalibration, limits: Limits, redemption: float, committed: Spend
    ) -> "Charges":
        """Tightest for a list whose predicted redemptions come to `redemption`.

        The spend's deviation is a concave function of those. Its tangent lies above it and is a
        sum over customers, so one allocation is safe on an audience of any other mix too.
        """
        redemption = max(redemption, costs.noise)
        whole = committed + costs.total(np.zeros_like(costs.contact), redemption)
        if limits.budget is None or not whole.deviation:
            return cls(costs, limits, 0.0, committed.value)
        slope = (costs.error * whole.error + costs.noise / 2) / whole.deviation
        z = whole.deviations_for(limits.budget_risk)
        reserve = committed.value + z * (whole.deviation - slope * redemption)
        return cls(costs, limits, z * slope, reserve)

    def cost(self, redemption: Floats) -> Floats:
        return self.costs.cost(redemption, self.surcharge)

    def left_for_offers(self, customers: float, control_redemption: float) -> float:
        """Of the budget, once all have been charged for the control. It may be below zero."""
        assert self.limits.budget is not None
        control = (self.costs.factor + self.surcharge) * control_redemption
        return float(
            self.limits.budget - self.reserve - customers * self.costs.contact[0] - control
        )

    def block(
        self, priority: Floats, redemption: Floats, tiebreak: Hashes
    ) -> tuple[GainBlock, float]:
        """Customers to allocate among, and what they save whatever the budget.

        An offer that is both better and cheaper than the control is always given, unless a cap
        forbids it. The customer's other offers then cost what they add to that one.
        """
        cost, limits = self.cost(redemption), self.limits
        if limits.hurdle and self.surcharge:
            # The floor on return is for expected spend, and not for the allowance on top of it.
            priority = priority + limits.hurdle * self.surcharge * redemption
        has_caps = limits.max_contacts is not None or limits.max_per_offer
        if limits.budget is None or has_caps or cost.min(initial=0) >= 0:
            return GainBlock(priority, cost, tiebreak), 0.0
        saved = -Choice(best_arm(np.where(cost <= 0, priority, -1))).collect(cost)
        return GainBlock(priority, cost + saved[:, None], tiebreak), float(saved.sum())


def contact_costs(dr_scores: DRScores) -> Floats:
    return dr_scores.economics.prices(dr_scores.study.arm_names).contact


def redemptions(dr_scores: DRScores, advice: Advice) -> Floats:
    """(rows, arms): the part of predicted spend over the control's that is paid on a purchase."""
    return advice.spend - over_nothing(contact_costs(dr_scores)[None])


def control_redemptions(dr_scores: DRScores, advice: Advice) -> Floats:
    return np.asarray(advice.control_spend - contact_costs(dr_scores)[0])


def calibrate_costs(dr_scores: DRScores, advice: Advice, arm: Ints) -> CostCalibration:
    """For customers like the test's rows, each given its `arm`."""
    contact, economics = contact_costs(dr_scores), dr_scores.economics
    eval_rows = dr_scores.study.eval_rows
    if not any([*economics.conversion_cost.values(), *economics.discount_share.values()]):
        return CostCalibration(contact)
    by_arm = redemptions(dr_scores, advice) + control_redemptions(dr_scores, advice)[:, None]
    given = np.bincount(arm, minlength=len(contact))
    reference_rows = reference_rows_by_offer(eval_rows, advice, arm)
    if by_arm[:, 0].any():
        reference_rows[0] = np.flatnonzero(arm == 0)
    paid = dr_scores.realised_spend - contact[eval_rows.arm]
    predicted, real = np.zeros((2, len(eval_rows)))
    noise = unseen = 0.0
    for number, rows in reference_rows.items():
        weight = given[number] / max(len(rows), 1) if arm.any() else 1.0
        expected, scores = by_arm[rows, number], dr_scores.spend[rows, number] - contact[number]
        predicted[rows] += weight * expected
        real[rows] += weight * scores
        # A score magnifies its row's surprise by 1 / propensity.
        noise += weight * float(((scores - expected) ** 2 * eval_rows.propensity[rows]).sum())
        # One purchase more than these rows had, or a group with none would look certain.
        if len(buyers := np.flatnonzero((eval_rows.arm == number) & (paid != 0))):
            unseen += weight**2 * float(np.mean((paid[buyers] / eval_rows.propensity[buyers]) ** 2))
    total = abs(float(predicted.sum()))
    if total <= len(eval_rows) * dr_scores.negligible:
        return CostCalibration(contact)
    ratio = float(real.sum() / predicted.sum())
    variance = (float(((real - ratio * predicted) ** 2).sum()) + unseen) / total**2
    trust = PRIOR_ERROR**2 / (PRIOR_ERROR**2 + variance)
    factor, error = max(float(1 + trust * (ratio - 1)), 0), (trust * variance) ** 0.5
    return CostCalibration(contact, factor, float(error), float(noise / total), _tail(paid))


def _tail(paid: Floats) -> float:
    """The root of a total's skew, as a multiple of what amounts of one size would give it."""
    sizes = np.abs(paid[paid != 0])
    if not len(sizes):
        return 1.0
    return float(np.sqrt(sizes.sum() * (sizes**3).sum()) / (sizes**2).sum())


def chance_over_budget(spend: Estimate, budget: float) -> float:
    """By the lognormal tail that `Spend.estimate` leaves in the range's two ends."""
    above, below = spend.high - spend.value, spend.value - spend.low
    if not 0 < below < above * (1 - 1e-6):
        return chance_above(spend, budget)
    growth = (budget - spend.value) * (above / below - 1) / above
    if growth <= -1:
        return 1.0
    return NormalDist().cdf(-critical_value() * math.log1p(growth) / math.log(above / below))


def chance_above(estimate: Estimate, level: float) -> float:
    if estimate.standard_error == 0:
        return float(estimate.value > level + 1e-9 * abs(level))
    return NormalDist().cdf((estimate.value - level) / estimate.standard_error)
