"""What a policy will really spend, and how likely that is to exceed a budget.

Contact costs are exact. Redemptions are predicted, and a policy favours customers whose
predictions happen to flatter them, so the predictions are scaled to what held-out customers,
chosen in the same way, really redeemed.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.economics import over_nothing
from uplift_core.metrics.estimate import Estimate
from uplift_core.policy.budget import allocate
from uplift_core.policy.limits import Limits
from uplift_core.policy.value import Choice, best_arm
from uplift_core.study.accounts import Accounts
from uplift_core.study.peers import peers_by_offer
from uplift_core.study.policies import Advice

# How far predicted redemptions may plausibly be off, before any held-out row is seen.
PRIOR_ERROR = 0.5


@dataclass(frozen=True, eq=False)
class CostCalibration:
    """Real redemptions are `factor` times the predicted, give or take `error`.

    contact  each arm's exact cost of contact, over the control's
    arm      the held-out rows' offers, under the same limits per head as the audience's
    noise    the variance of what customers happen to redeem, for each unit predicted
    """

    contact: Floats
    arm: Ints
    factor: float = 1.0
    error: float = 0.0
    noise: float = 0.0

    def cost(self, redemption: Floats) -> Floats:
        """(rows, arms) expected spend, from predicted redemptions."""
        return self.contact + self.factor * redemption.astype(float)

    def total(self, contact: float, redemption: float) -> Estimate:
        """The range of real spend, from exact contact costs and predicted redemptions."""
        variance = (self.error * redemption) ** 2 + self.noise * abs(redemption)
        return Estimate.around(contact + self.factor * redemption, variance**0.5)


def contact_costs(accounts: Accounts) -> Floats:
    return over_nothing(accounts.economics.prices(accounts.study.arm_names).contact[None])[0]


def redemptions(accounts: Accounts, advice: Advice) -> Floats:
    """(rows, arms): the part of predicted spend that is paid only on a purchase."""
    return advice.spend - contact_costs(accounts)


def calibrate_costs(
    accounts: Accounts, advice: Advice, limits: Limits, audience: int
) -> CostCalibration:
    """`advice` is for the held-out rows; `limits` are totals for `audience` customers."""
    study = accounts.study
    if limits == Limits():
        return calibration_for(accounts, advice, best_arm(advice.priority))
    per_head = limits.scaled(len(study.judged) / max(audience, 1))
    arm = allocate(advice.priority, advice.spend, study.tiebreak, per_head)
    calibration = calibration_for(accounts, advice, arm)
    if limits.budget is None or calibration.factor == 1:
        return calibration
    # Corrected costs move the budget's cut, and so whom they should be corrected on.
    cost = calibration.cost(redemptions(accounts, advice))
    arm = allocate(advice.priority, cost, study.tiebreak, per_head)
    return calibration_for(accounts, advice, arm)


def calibration_for(accounts: Accounts, advice: Advice, arm: Ints) -> CostCalibration:
    """For customers like the held-out rows to which `arm` gives an offer."""
    contact, judged = contact_costs(accounts), accounts.study.judged
    by_arm, given = redemptions(accounts, advice), np.bincount(arm, minlength=len(contact))
    predicted, real = np.zeros((2, len(judged)))
    noise = 0.0
    for offer, rows in peers_by_offer(judged, advice, arm).items():
        weight = given[offer] / len(rows) if arm.any() else 1.0
        expected, scores = by_arm[rows, offer], accounts.spend[rows, offer] - contact[offer]
        predicted[rows] += weight * expected
        real[rows] += weight * scores
        # A score magnifies its row's surprise by 1 / propensity.
        noise += weight * float(((scores - expected) ** 2 * judged.propensity[rows]).sum())
    total = abs(float(predicted.sum()))
    if total <= 1e-9 * len(judged) * accounts.stakes:
        return CostCalibration(contact, arm)
    ratio = float(real.sum() / predicted.sum())
    variance = float(((real - ratio * predicted) ** 2).sum()) / total**2
    trust = PRIOR_ERROR**2 / (PRIOR_ERROR**2 + variance)
    factor = max(1 + trust * (ratio - 1), 0)
    return CostCalibration(contact, arm, factor, (trust * variance) ** 0.5, noise / total)


def expected_spend(
    accounts: Accounts, advice: Advice, calibration: CostCalibration, limits: Limits
) -> Estimate:
    """For an audience like the test's customers. It leaves out the fixed cost."""
    audience, by_arm, arm = accounts.audience_size, redemptions(accounts, advice), calibration.arm
    if limits.budget is not None and calibration.factor != 1:
        per_head = limits.scaled(len(arm) / audience)
        arm = allocate(advice.priority, calibration.cost(by_arm), accounts.study.tiebreak, per_head)
    contact, redemption = calibration.contact[arm].mean(), Choice(arm).collect(by_arm).mean()
    return calibration.total(audience * float(contact), audience * float(redemption))


def chance_above(estimate: Estimate, level: float) -> float:
    """Such as the chance that spend exceeds a budget."""
    if estimate.standard_error == 0:
        return float(estimate.value > level + 1e-9 * abs(level))
    return NormalDist().cdf((estimate.value - level) / estimate.standard_error)
