"""Which policy to follow and within what limits, and whom that picks among held-out rows."""

from dataclasses import dataclass, field

from uplift_core.errors import InputError
from uplift_core.policy.blocks import tiebreak_of
from uplift_core.policy.budget import allocate
from uplift_core.policy.limits import Limits
from uplift_core.policy.value import Choice
from uplift_core.study.accounts import Accounts
from uplift_core.study.decision import Decision
from uplift_core.study.policies import Policy, advise, find_policy


@dataclass(frozen=True)
class Targeting:
    """`policy` None follows the verdict. The limits are totals for the whole audience."""

    policy: str | None = None
    budget: float | None = None
    max_contacts: int | None = None
    max_per_offer: dict[str, int] = field(default_factory=dict)
    min_return: float = 0.0

    def chosen(self, decision: Decision) -> Policy:
        if self.policy is None:
            return decision.advised
        return find_policy(decision.policies, self.policy)

    def limits(self, accounts: Accounts) -> Limits:
        """The fixed cost comes out of the budget first."""
        names = accounts.study.arm_names
        if unknown := sorted(set(self.max_per_offer) - set(names[1:])):
            raise InputError(
                f"There is a cap on {unknown[0]!r}, which is not an offer of this test."
            )
        caps = {names.index(offer): cap for offer, cap in self.max_per_offer.items()}
        budget = self.budget
        if budget is not None and budget > 0:
            budget = max(budget - accounts.economics.fixed_cost, 0)
        return Limits(budget, self.max_contacts, caps, self.min_return)


def held_out_choice(accounts: Accounts, policy: Policy, limits: Limits, audience: int) -> Choice:
    """The policy's choice for the judged rows, under the same limits per head as the audience's."""
    if limits == Limits():
        return policy.held_out
    study = accounts.study
    advice = advise(accounts, policy, study.held_out)
    tiebreak = tiebreak_of(study.held_out.ids, study.plan.seed)
    per_head = limits.scaled(len(study.judged) / audience)
    return Choice(allocate(advice.priority, advice.spend, tiebreak, per_head))
