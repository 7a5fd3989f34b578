"""The policy table and the verdict."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uplift_core.compiled import thread_map
from uplift_core.metrics.estimate import Estimate
from uplift_core.policy.value import policy_mean
from uplift_core.policy.verdict import Verdict, reach_verdict
from uplift_core.study.accounts import Accounts
from uplift_core.study.folds import probe_rows
from uplift_core.study.plan import EVERYONE
from uplift_core.study.policies import Policy, list_policies


@dataclass(frozen=True)
class PolicyResult:
    """Per customer of the whole test. Spend and profit include a share of the fixed cost.

    shares       of customers, by arm name
    erupt        the expected outcome, in the file's own direction
    over_single  its profit less that of the best single action, paired
    outdated     it was trained for other costs
    """

    name: str
    title: str
    is_model: bool
    shares: dict[str, float]
    spend: Estimate
    erupt: Estimate
    profit: Estimate
    over_single: Estimate
    outdated: bool


@dataclass(frozen=True, eq=False)
class Decision:
    accounts: Accounts

    @cached_property
    def policies(self) -> dict[str, Policy]:
        return list_policies(self.accounts)

    @property
    def lead(self) -> Policy:
        return self.policies[self.accounts.study.plan.lead.name]

    @cached_property
    def verdict(self) -> Verdict:
        accounts, study = self.accounts, self.accounts.study
        personal = self.lead.held_out.collect(accounts.profit) - self._fixed_cost(self.lead)
        single = accounts.profit - accounts.fixed_cost_each * (np.arange(len(study.arm_names)) > 0)
        return reach_verdict(
            personal, single, self.inflation(self.lead), accounts.stakes, study.test_rows
        )

    @property
    def best_single(self) -> Policy:
        arm = self.verdict.best_arm
        return self.policies[EVERYONE + self.accounts.study.arm_names[arm] if arm else "nobody"]

    @property
    def advised(self) -> Policy:
        return self.lead if self.verdict.kind == "personalise" else self.best_single

    @cached_property
    def table(self) -> dict[str, PolicyResult]:
        _ = self.verdict, self.accounts.outcome  # Worked out once, before the threads need them.
        results = thread_map(self.result, self.policies.values())
        return {result.name: result for result in results}

    def result(self, policy: Policy) -> PolicyResult:
        accounts, study = self.accounts, self.accounts.study
        choice, inflation, choices = policy.held_out, self.inflation(policy), self.rivals(policy)
        fixed, single = self._fixed_cost(policy), self.best_single
        erupt = policy_mean(choice, accounts.outcome, inflation)
        if study.judged.lower_is_better:
            erupt = erupt.times(-1).plus(1 if study.judged.is_yes_no else 0)
        over_single = Estimate.of_mean(
            choice.collect(accounts.profit) - accounts.profit[:, self.verdict.best_arm],
            inflation if choice.arm is not None else 1.0,
            choices,
        )
        shares = choice.shares(len(study.arm_names)).tolist()
        return PolicyResult(
            name=policy.name,
            title=policy.title,
            is_model=policy.model is not None,
            shares=dict(zip(study.arm_names, shares, strict=True)),
            spend=policy_mean(choice, accounts.spend, 1.0).plus(fixed),
            erupt=erupt,
            profit=policy_mean(choice, accounts.profit, inflation, choices).plus(-fixed),
            over_single=over_single.plus(self._fixed_cost(single) - fixed),
            outdated=policy.model is not None
            and study.is_outdated(policy.name, accounts.economics),
        )

    def inflation(self, policy: Policy) -> float:
        """How much the folds' shared training rows widen the learned part of a policy's interval.

        Folds err together only through choices that their training rows could have changed. So
        the variance grows by the share of the policy's departures from its commonest arm on which
        two folds disagree: not at all for a rule that every fold finds, and twofold for noise.
        """
        study = self.accounts.study
        if policy.name not in study.second_opinions or policy.held_out.arm is None:
            return study.inflation
        probe = probe_rows(len(study.judged))
        again = replace(study.held_out.take(probe), predictions=study.second_opinions)
        first = policy.held_out.arm[probe]
        departures = len(first) - np.bincount(first).max()
        disagreements = np.count_nonzero(policy.choose(again) != first)
        return float(np.sqrt(1 + min((disagreements + 1) / (departures + 1), 1)))

    def _fixed_cost(self, policy: Policy) -> float:
        contacts_nobody = policy.held_out.shares(len(self.accounts.study.arm_names))[0] == 1
        return 0.0 if contacts_nobody else self.accounts.fixed_cost_each

    def rivals(self, policy: Policy) -> int:
        """How many a policy would have been picked from. The lead was named beforehand."""
        study = self.accounts.study
        if policy.name.startswith(EVERYONE):
            return len(study.judged.offers)
        return len(study.plan.models) if policy.model and policy.name != self.lead.name else 1
