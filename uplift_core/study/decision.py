"""The policy table and the verdict."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from uplift_core.metrics.estimate import Estimate, Moments
from uplift_core.metrics.inference import Inference
from uplift_core.metrics.policy_value import Choice
from uplift_core.parallel import thread_map
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.folds import probe_rows
from uplift_core.study.plan import EVERYONE
from uplift_core.study.policies import Policy, list_policies
from uplift_core.study.totals import Measure, PolicySums, Totals
from uplift_core.study.verdict import Verdict, VerdictEvidence, weigh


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
class PolicyRows:
    """Answers as `PolicySums` does, but from the rows, and sums only what it is asked for."""

    dr_scores: DRScores
    choice: Choice
    _known: dict[tuple[Measure, int | None], Moments] = field(default_factory=dict)

    @cached_property
    def shares(self) -> list[float]:
        return list(map(float, self.choice.shares(len(self.dr_scores.study.arm_names))))

    def moments(self, measure: Measure, over: int | None = None) -> Moments:
        """Of the scores at the policy's choices, less those of the arm that it is held `over`."""
        if (measure, over) not in self._known:
            scores = getattr(self.dr_scores, measure)
            values = self.choice.collect(scores)
            values = values if over is None else values - scores[:, over]
            self._known[measure, over] = self.dr_scores.study.inference.moments(values)
        return self._known[measure, over]

    def sums(self) -> PolicySums:
        return PolicySums(
            rows=[round(share * len(self.dr_scores.profit)) for share in self.shares],
            spend=self.moments("spend"),
            outcome=self.moments("outcome"),
            profit=self.moments("profit"),
            over=[self.moments("profit", arm) for arm in range(len(self.shares))],
        )


Summed = PolicySums | PolicyRows


@dataclass(frozen=True, eq=False)
class Decision:
    dr_scores: DRScores
    _rows: dict[Choice, PolicyRows] = field(default_factory=dict, init=False)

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
        study, inference = self.dr_scores.study, self.inference(self.lead)
        blankets = [self.blanket(arm) for arm in range(len(study.arm_names))]
        singles = list(map(self._sums, blankets))
        means = np.array([single.moments("profit").mean for single in singles])
        evidence = VerdictEvidence(
            rows=singles[0].moments("profit").rows,
            averages=means - list(map(self._fixed_cost, blankets)),
            gains=[self._over_blanket(self.lead, arm, inference) for arm in range(len(singles))],
            variance_between=lambda first, other: singles[first].moments("profit", other).variance,
        )
        return weigh(evidence, inference, self.dr_scores.single_costs, study.test_rows)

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
        sums, inference = self._sums(policy), self.inference(policy)
        fixed, outcome = self._fixed_cost(policy), study.eval_rows.outcome
        erupt = policy_mean(sums, "outcome", inference.among(1))
        is_sample = self.totals and isinstance(sums, PolicyRows)
        return PolicyResult(
            name=policy.name,
            title=f"{policy.title} (on the sample)" if is_sample else policy.title,
            is_model=policy.model is not None,
            shares=dict(zip(study.arm_names, sums.shares, strict=True)),
            spend=policy_mean(sums, "spend", study.inference.unlearned).plus(fixed),
            erupt=erupt.times(outcome.sign).plus(outcome.offset),
            profit=policy_mean(sums, "profit", inference).plus(-fixed),
            over_single=self._over_blanket(policy, self.verdict.best_arm, inference),
            outdated=policy.model is not None
            and study.is_outdated(policy.name, dr_scores.economics),
        )

    def _sums(self, policy: Policy) -> Summed:
        if self.totals and policy.name in self.totals.policies:
            return self.totals.policies[policy.name]
        choice = policy.out_of_fold
        return self._rows.setdefault(choice, PolicyRows(self.dr_scores, choice))

    def _over_blanket(self, policy: Policy, arm: int, inference: Inference) -> Estimate:
        gain = inference.interval(self._sums(policy).moments("profit", arm))
        return gain.plus(self._fixed_cost(self.blanket(arm)) - self._fixed_cost(policy))

    def inference(self, policy: Policy) -> Inference:
        """Allows for picking the policy, and for the folds' part in what it learned.

        Folds err together only through choices that their training rows could have changed. So
        the variance grows with the share of the policy's departures from its commonest arm on which
        two folds disagree: not at all for a rule that every fold finds, and twofold for noise.
        That share is doubled, because any two folds still have most of their rows in common.
        """
        study = self.dr_scores.study
        inference = study.inference.among(self._n_comparisons(policy))
        if policy.out_of_fold.arm is None:
            return inference.unlearned
        if policy.name not in study.next_fold_predictions:
            return inference
        probe = probe_rows(len(study.eval_rows), study.probe_rows)
        again = replace(study.out_of_fold.take(probe), predictions=study.next_fold_predictions)
        first = policy.out_of_fold.arm[probe]
        departures = len(first) - np.bincount(first).max()
        disagreements = np.count_nonzero(policy.choose(again) != first)
        return inference.learned(2 * (disagreements + 1) / (departures + 1))

    def _fixed_cost(self, policy: Policy) -> float:
        return 0.0 if self._sums(policy).shares[0] == 1 else self.dr_scores.fixed_cost_each

    def _n_comparisons(self, policy: Policy) -> int:
        """How many a policy would have been picked from. The lead was named beforehand."""
        study = self.dr_scores.study
        if policy.name.startswith(EVERYONE):
            return len(study.eval_rows.offers)
        return len(study.plan.models) if policy.model and policy.name != self.lead.name else 1


def policy_mean(sums: Summed, measure: Measure, inference: Inference) -> Estimate:
    """Per customer, before any fixed cost, in the direction in which more is better."""
    return learned_part(sums, measure, inference).interval(sums.moments(measure))


def learned_part(sums: Summed, measure: Measure, inference: Inference) -> Inference:
    """The folds widen only how a policy differs from giving everyone its commonest arm."""
    if inference.inflation == 1 or not (whole := sums.moments(measure).variance):
        return inference
    return inference.learned(sums.moments(measure, int(np.argmax(sums.shares))).variance / whole)
