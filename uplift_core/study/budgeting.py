"""The verdict and the chosen policy within limits, and what more or less spend would change."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from uplift_core.allocation.limits import Limits
from uplift_core.allocation.spend_curve import spend_curve
from uplift_core.economics import over_nothing
from uplift_core.study.break_even import OfferAccount, offer_accounts
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.limited import LimitedDecision, LimitedPolicy
from uplift_core.study.policies import Advice, Policy
from uplift_core.study.spending import chance_over_budget
from uplift_core.study.targeting import Targeting


@dataclass(frozen=True, eq=False)
class Budgeted:
    """A decision under the user's choice of policy and limits, judged on held-out rows."""

    decision: Decision
    targeting: Targeting

    @cached_property
    def limits(self) -> Limits:
        return self.targeting.limits(self.decision.dr_scores)

    @cached_property
    def limited(self) -> LimitedDecision:
        return LimitedDecision(self.decision, self.limits)

    @property
    def policy(self) -> Policy:
        return self.result.policy

    @cached_property
    def result(self) -> LimitedPolicy:
        """Of the policy that a list will follow."""
        if self.targeting.policy in (None, self.limited.advised.policy.name):
            return self.limited.advised
        return LimitedPolicy(self.decision, self.targeting.chosen(self.decision), self.limits)

    @property
    def is_overruled(self) -> bool:
        return self.result is not self.limited.advised

    @property
    def chance_over_budget(self) -> float:
        budget = self.targeting.budget
        return 0.0 if budget is None else chance_over_budget(self.result.spend, budget)

    @cached_property
    def curve(self) -> pd.DataFrame | None:
        """`profit_by_spend`, which minds the floor on return and no other limit."""
        dr_scores = self.decision.dr_scores
        return profit_by_spend(dr_scores, self.charted.advice, self.targeting.min_return)

    @cached_property
    def charted(self) -> LimitedPolicy:
        """Where only the limits stop a campaign, its curve shows what budget it would take."""
        is_stopped = not self.is_overruled and self.policy.blanket == 0
        if is_stopped and self.decision.advised.blanket != 0:
            return LimitedPolicy(self.decision, self.decision.advised, self.limits)
        return self.result

    @cached_property
    def offers(self) -> list[OfferAccount]:
        result = self.result
        customers = result.rehearsal.customers if result.is_held_back else None
        return offer_accounts(self.decision.dr_scores, result.choice, customers)


def profit_by_spend(dr_scores: DRScores, advice: Advice, min_return: float) -> pd.DataFrame | None:
    """Totals for the audience, with every cost: spend, profit, low, high and untargeted.

    It ends at the best spend. None if the policy pays for nothing.
    """
    study = dr_scores.study
    curve = spend_curve(
        advice.priority,
        advice.spend,
        dr_scores.profit,
        over_nothing(dr_scores.spend),
        study.tiebreak,
        min_return,
        study.inflation,
    )
    if curve.best_budget <= 0:
        return None
    profits = ["profit", "low", "high", "untargeted"]
    totals = curve.points[["spend", *profits]] * dr_scores.audience_size
    fixed = dr_scores.economics.fixed_cost * (curve.points["contacted"] > 0)
    totals["spend"] += fixed + dr_scores.audience_size * dr_scores.spend[:, 0].mean()
    totals[profits] = totals[profits].sub(fixed, axis=0)
    # Keeping the money is also a use of it that needs no model.
    return totals.assign(untargeted=totals["untargeted"].clip(lower=0))
