"""What a policy earns within limits, and what more or less spend would change."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from uplift_core.economics import over_nothing
from uplift_core.metrics.estimate import Estimate
from uplift_core.policy.budget_curve import spend_curve
from uplift_core.policy.limits import Limits
from uplift_core.policy.value import Choice, policy_mean
from uplift_core.study.accounts import Accounts
from uplift_core.study.break_even import OfferAccount, offer_accounts
from uplift_core.study.decision import Decision, PolicyResult
from uplift_core.study.policies import Advice, Policy, advise
from uplift_core.study.spending import (
    CostCalibration,
    calibrate_costs,
    chance_above,
    expected_spend,
)
from uplift_core.study.targeting import Targeting


@dataclass(frozen=True, eq=False)
class Budgeted:
    """The chosen policy under the chosen limits, judged on held-out rows."""

    decision: Decision
    targeting: Targeting

    @cached_property
    def limits(self) -> Limits:
        return self.targeting.limits(self.decision.accounts)

    @property
    def has_limits(self) -> bool:
        return self.limits != Limits()

    @cached_property
    def _advice(self) -> Advice:
        accounts = self.decision.accounts
        return advise(accounts, self.targeting.chosen(self.decision), accounts.study.held_out)

    @cached_property
    def _calibration(self) -> CostCalibration:
        accounts = self.decision.accounts
        return calibrate_costs(accounts, self._advice, self.limits, accounts.audience_size)

    @cached_property
    def policy(self) -> Policy:
        """Under a budget its costs are corrected as the list's are, so both stop at one place."""
        policy = self.targeting.chosen(self.decision)
        return (
            replace(policy, held_out=Choice(self._calibration.arm)) if self.has_limits else policy
        )

    @cached_property
    def spend(self) -> Estimate:
        """The audience's total with the fixed cost. Its range includes the luck of redemptions."""
        accounts = self.decision.accounts
        spend = expected_spend(accounts, self._advice, self._calibration, self.limits)
        contacts_nobody = self.result.shares[accounts.study.arm_names[0]] == 1
        return spend if contacts_nobody else spend.plus(accounts.economics.fixed_cost)

    @property
    def chance_over_budget(self) -> float:
        budget = self.targeting.budget
        return 0.0 if budget is None else chance_above(self.spend, budget)

    @cached_property
    def result(self) -> PolicyResult:
        return self.decision.result(self.policy)

    @cached_property
    def curve(self) -> pd.DataFrame | None:
        """`profit_by_spend`, which minds the floor on return and no other limit."""
        return profit_by_spend(self.decision.accounts, self._advice, self.targeting.min_return)

    @cached_property
    def offers(self) -> list[OfferAccount]:
        return offer_accounts(self.decision.accounts, self.policy.held_out)


def extra_outcome(decision: Decision, policy: Policy) -> Estimate:
    """Per customer, over the control. Where less is better, it is the reduction."""
    extra = over_nothing(decision.accounts.outcome)
    return policy_mean(policy.held_out, extra, decision.inflation(policy), decision.rivals(policy))


def profit_by_spend(accounts: Accounts, advice: Advice, min_return: float) -> pd.DataFrame | None:
    """Totals for the audience, with the fixed cost: spend, profit, low, high and untargeted.

    It ends at the best spend. None if the policy pays for nothing.
    """
    study = accounts.study
    curve = spend_curve(
        advice.priority,
        advice.spend,
        accounts.profit,
        accounts.spend,
        study.tiebreak,
        min_return,
        study.inflation,
    )
    if curve.best_budget <= 0:
        return None
    profits = ["profit", "low", "high", "untargeted"]
    totals = curve.points[["spend", *profits]] * accounts.audience_size
    fixed = accounts.economics.fixed_cost * (curve.points["contacted"] > 0)
    totals["spend"] += fixed
    totals[profits] = totals[profits].sub(fixed, axis=0)
    # Keeping the money is also a use of it that needs no model.
    return totals.assign(untargeted=totals["untargeted"].clip(lower=0))
