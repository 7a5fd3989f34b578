"""The policy table and the verdict."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.policy_value import policy_mean
from uplift_core.parallel import thread_map
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.folds import probe_rows
from uplift_core.study.plan import EVERYONE
from uplift_core.study.policies import Policy, list_policies
from uplift_core.study.totals import PolicyMeans, Totals
from uplift_core.study.verdict import Verdict, reach_verdict, weigh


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
    dr_scores: DRScores

    @cached_property
    def policies(self) -> dict[str, Policy]:
        return list_policies(self.dr_scores)

    @property
    def lead(self) -> Policy:
        return self.policies[self.dr_scores.study.plan.lead.name]

    @property
    def totals(self) -> Totals | None:
        """The study's sums over more rows than it kept, if they hold for these costs."""
        totals = self.dr_scores.study.totals
        return totals if totals and totals.costs == self.dr_scores.economics.per_customer else None

    @cached_property
    def verdict(self) -> Verdict:
        dr_scores, study = self.dr_scores, self.dr_scores.study
        if self.totals:
            evidence = self.totals.evidence(dr_scores.fixed_cost_each)
            return weigh(evidence, 1.0, dr_scores.single_costs, study.test_rows)
        personal = self.lead.out_of_fold.collect(dr_scores.profit) - self._fixed_cost(self.lead)
        single = dr_scores.single_actions
        return reach_verdict(
            personal, single, self.inflation(self.lead), dr_scores.single_costs, study.test_rows
        )

    @property
    def best_single(self) -> Policy:
        return self.blanket(self.verdict.best_arm)

    def blanket(self, arm: int) -> Policy:
        return self.policies[EVERYONE + self.dr_scores.study.arm_names[arm] if arm else "nobody"]

    @property
    def advised(self) -> Policy:
        return self.lead if self.verdict.kind == "personalise" else self.best_single

    @cached_property
    def table(self) -> dict[str, PolicyResult]:
        _ = self.verdict, self.dr_scores.outcome  # Worked out once, before the threads need them.
        results = thread_map(self.result, self.policies.values())
        return {result.name: result for result in results}

    @cached_property
    def distinct_policies(self) -> dict[str, list[str]]:
        """Names of the policies that differ, each with those that make the same choices.

        The one kept is the advised, or else the plainest, whose range is that of its choices alone.
        """
        arms = range(len(self.dr_scores.study.arm_names))
        kept: dict[str, list[str]] = {}
        in_order = [self.advised, *map(self.blanket, arms), self.lead, *self.policies.values()]
        for policy in dict.fromkeys(in_order):
            same = (name for name in kept if self._are_alike(self.policies[name], policy))
            if (name := next(same, None)) is None:
                kept[policy.name] = []
            else:
                kept[name].append(policy.name)
        return kept

    def _are_alike(self, first: Policy, second: Policy) -> bool:
        def only_arm(policy: Policy) -> int | None:
            shares = list(self.table[policy.name].shares.values())
            return shares.index(1) if policy.blanket is None and 1 in shares else policy.blanket

        if only_arm(first) is not None or only_arm(second) is not None:
            return only_arm(first) == only_arm(second)
        mine, theirs = first.out_of_fold.arm, second.out_of_fold.arm
        return mine is not None and theirs is not None and np.array_equal(mine, theirs)

    def result(self, policy: Policy) -> PolicyResult:
        dr_scores, study = self.dr_scores, self.dr_scores.study
        sums = self.totals.policies.get(policy.name) if self.totals else None
        best_arm, choices = self.verdict.best_arm, self.n_comparisons(policy)
        means = sums.means(best_arm, choices) if sums else self._means(policy, choices)
        fixed, outcome = self._fixed_cost(policy), study.eval_rows.outcome
        return PolicyResult(
            name=policy.name,
            title=f"{policy.title} (on the sample)" if self.totals and not sums else policy.title,
            is_model=policy.model is not None,
            shares=dict(zip(study.arm_names, means.shares, strict=True)),
            spend=means.spend.plus(fixed),
            erupt=means.outcome.times(outcome.sign).plus(outcome.offset),
            profit=means.profit.plus(-fixed),
            over_single=means.over_single.plus(self._fixed_cost(self.best_single) - fixed),
            outdated=policy.model is not None
            and study.is_outdated(policy.name, dr_scores.economics),
        )

    def _means(self, policy: Policy, choices: int) -> PolicyMeans:
        dr_scores, choice, inflation = self.dr_scores, policy.out_of_fold, self.inflation(policy)
        return PolicyMeans(
            shares=choice.shares(len(dr_scores.study.arm_names)).tolist(),
            spend=policy_mean(choice, dr_scores.spend, 1.0),
            outcome=policy_mean(choice, dr_scores.outcome, inflation),
            profit=policy_mean(choice, dr_scores.profit, inflation, choices),
            over_single=Estimate.of_mean(
                choice.collect(dr_scores.profit) - dr_scores.profit[:, self.verdict.best_arm],
                inflation if choice.arm is not None else 1.0,
                choices,
            ),
        )

    def inflation(self, policy: Policy) -> float:
        """How much the folds' shared training rows widen the learned part of a policy's interval.

        Folds err together only through choices that their training rows could have changed. So
        the variance grows with the share of the policy's departures from its commonest arm on which
        two folds disagree: not at all for a rule that every fold finds, and twofold for noise.
        That share is doubled, because any two folds still have most of their rows in common.
        """
        study = self.dr_scores.study
        if policy.name not in study.next_fold_predictions or policy.out_of_fold.arm is None:
            return study.inflation
        probe = probe_rows(len(study.eval_rows), study.probe_rows)
        again = replace(study.out_of_fold.take(probe), predictions=study.next_fold_predictions)
        first = policy.out_of_fold.arm[probe]
        departures = len(first) - np.bincount(first).max()
        disagreements = np.count_nonzero(policy.choose(again) != first)
        return float(np.sqrt(1 + min(2 * (disagreements + 1) / (departures + 1), 1)))

    def _fixed_cost(self, policy: Policy) -> float:
        contacts_nobody = policy.out_of_fold.shares(len(self.dr_scores.study.arm_names))[0] == 1
        return 0.0 if contacts_nobody else self.dr_scores.fixed_cost_each

    def n_comparisons(self, policy: Policy) -> int:
        """How many a policy would have been picked from. The lead was named beforehand."""
        study = self.dr_scores.study
        if policy.name.startswith(EVERYONE):
            return len(study.eval_rows.offers)
        return len(study.plan.models) if policy.model and policy.name != self.lead.name else 1
