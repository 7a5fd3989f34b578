"""Which policy to follow and within what limits."""

from dataclasses import dataclass, field, replace

from uplift_core.allocation.limits import BUDGET_RISK, Limits
from uplift_core.errors import InputError
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.limited import advised_within
from uplift_core.study.policies import Policy, find_policy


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
