"""Which policy to follow, within what limits, and what more budget would earn."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from uplift_core.allocation.limits import BUDGET_RISK, Limits
from uplift_core.allocation.spend_curve import spend_curve
from uplift_core.economics import over_nothing
from uplift_core.errors import InputError
from uplift_core.study.break_even import OfferAccount, offer_accounts
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.limited import LimitedDecision, LimitedPolicy, advised_within
from uplift_core.study.policies import Advice, Policy, find_policy
from uplift_core.study.spending import chance_over_budget


@dataclass(frozen=True)
class Targeting:
    """`policy` None follows the verdict within the limits, which are totals for the audience."""

    policy: str | None = None
    budget: float | None = None
    max_contacts: int | None = None
    max_per_offer: dict[str, int] = field(default_factory=dict)
    min_return: float = 0.0
    budget_risk: float = BUDGET_RISK

    def chosen(self, decision: Decision) -> Policy:
        if self.policy is None:
            return advised_within(decision, self.limits(decision.dr_scores))
        return find_policy(decision.policies, self.policy)

    def fitted_to(self, decision: Decision) -> "Targeting":
        """Without a policy or a cap that a later training has left with nothing to name."""
        offers = decision.dr_scores.study.eval_rows.offers
        caps = {offer: cap for offer, cap in self.max_per_offer.items() if offer in offers}
        policy = self.policy if self.policy in decision.policies else None
        return replace(self, policy=policy, max_per_offer=caps)

    def limits(self, dr_scores: DRScores) -> Limits:
        """The fixed cost comes out of the budget first."""
        names = dr_scores.study.arm_names
        if unknown := sorted(set(self.max_per_offer) - set(names[1:])):
            raise InputError(
                f"There is a cap on {unknown[0]!r}, which is not an offer of this test."
            )
        caps = {names.index(offer): cap for offer, cap in self.max_per_offer.items()}
        budget = self.budget
        if budget is not None and budget > 0:
            budget = max(budget - dr_scores.economics.fixed_cost, 0)
        return Limits(budget, self.max_contacts, caps, self.min_return, self.budget_risk)


@dataclass(frozen=True, eq=False)
class Budgeted:
    """A decision under the user's choice of policy and limits, judged out of fold."""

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
        study.inference,
    )
    if curve["budget"].iloc[-1] <= 0:
        return None
    profits = ["profit", "low", "high", "untargeted"]
    totals = curve[["spend", *profits]] * dr_scores.audience_size
    fixed = dr_scores.economics.fixed_cost * (curve["contacted"] > 0)
    totals["spend"] += fixed + dr_scores.audience_size * dr_scores.spend[:, 0].mean()
    totals[profits] = totals[profits].sub(fixed, axis=0)
    # Keeping the money is also a use of it that needs no model.
    return totals.assign(untargeted=totals["untargeted"].clip(lower=0))
