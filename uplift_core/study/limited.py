"""What policies earn within limits, and the verdict among them."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, Limits
from uplift_core.arrays import Floats, Ints
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import Inference
from uplift_core.metrics.policy_value import Choice, best_arm
from uplift_core.study.decision import Decision, PolicyRows, learned_part, policy_mean
from uplift_core.study.policies import Advice, Policy, advise
from uplift_core.study.projection import Projection, project, reference_rows_by_offer
from uplift_core.study.rehearsal import Rehearsal, rehearse
from uplift_core.study.spending import (
    NO_SPEND,
    Charges,
    calibrate_costs,
    control_redemptions,
    redemptions,
)
from uplift_core.study.verdict import Verdict, VerdictEvidence, weigh

# The advised policy's name by its limits. Pages ask on every redraw, and it takes an allocation.
_ADVISED: WeakKeyDictionary[Decision, dict[str, str]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class LimitedPolicy:
    """Totals for the audience size, with the fixed cost.

    Where the limits change nothing, they are those of the policy table.
    """

    decision: Decision
    policy: Policy
    limits: Limits

    @cached_property
    def advice(self) -> Advice:
        dr_scores = self.decision.dr_scores
        return advise(dr_scores, self.policy, dr_scores.study.out_of_fold)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return rehearse(self.decision.dr_scores, self.advice, self.limits, self._size)

    @cached_property
    def is_held_back(self) -> bool:
        if not self.limits.are_set:
            return False
        free, tried = best_arm(self.advice.priority), self.rehearsal
        wanted = self._size * Choice(free).shares(len(tried.customers))
        return not (np.array_equal(tried.arm, free) and np.allclose(tried.customers, wanted))

    @property
    def choice(self) -> Choice:
        return Choice(self.rehearsal.arm) if self.is_held_back else self.policy.out_of_fold

    @cached_property
    def shares(self) -> dict[str, float]:
        if not self.is_held_back:
            return self.decision.table[self.policy.name].shares
        shares = (self.rehearsal.customers / self._size).tolist()
        return dict(zip(self.decision.dr_scores.study.arm_names, shares, strict=True))

    @property
    def contacted(self) -> float:
        return self._size * sum(list(self.shares.values())[1:])

    @cached_property
    def profit(self) -> Estimate:
        if not self.is_held_back:
            return self.decision.table[self.policy.name].profit.times(self._size)
        return self.earnings.estimate(self.inference)

    @cached_property
    def earnings(self) -> Projection:
        earned = self._project(self.decision.dr_scores.profit, self.advice.profit)
        return replace(earned, value=earned.value - self._fixed_cost)

    @cached_property
    def extra_outcome(self) -> Estimate:
        """Over the control. Where less is better, it is the reduction."""
        dr_scores = self.decision.dr_scores
        if self.is_held_back:
            return self._project(dr_scores.uplift, self.advice.uplift).estimate(self.inference)
        rows = PolicyRows(dr_scores, self.policy.out_of_fold)
        return policy_mean(rows, "uplift", self.decision.inference(self.policy)).times(self._size)

    @cached_property
    def spend(self) -> Estimate:
        """Within limits, its range includes the luck of redemptions."""
        if not self.limits.are_set:
            return self.decision.table[self.policy.name].spend.times(self._size)
        dr_scores, tried = self.decision.dr_scores, self.rehearsal
        predicted = tried.total(redemptions(dr_scores, self.advice)).sum()
        predicted += self._size * control_redemptions(dr_scores, self.advice).mean()
        spend = tried.charges.costs.total(tried.customers, float(predicted))
        return spend.estimate.plus(self._fixed_cost)

    @cached_property
    def inference(self) -> Inference:
        return inference_within(self.decision, self.policy, self.rehearsal.arm)

    @property
    def _size(self) -> int:
        return self.decision.dr_scores.audience_size

    @property
    def _fixed_cost(self) -> float:
        is_sent = self.rehearsal.customers[1:].any()
        return self.decision.dr_scores.economics.fixed_cost if is_sent else 0.0

    @cached_property
    def _reference_rows(self) -> dict[int, Ints]:
        return reference_rows_by_offer(
            self.decision.dr_scores.study.eval_rows, self.advice, self.rehearsal.arm
        )

    def _project(self, scores: Floats, predicted: Floats) -> Projection:
        customers, totals = self.rehearsal.customers, self.rehearsal.total(predicted)
        each = (
            project(scores[:, offer], predicted[:, offer], rows, customers[offer], totals[offer])
            for offer, rows in self._reference_rows.items()
        )
        return sum(each, Projection.of_nobody(len(scores)))


@dataclass(frozen=True, eq=False)
class LimitedDecision:
    """The verdict's rule, on what each action can do within the limits.

    A single action is then one offer to as many customers, drawn at random, as they allow.
    """

    decision: Decision
    limits: Limits

    @cached_property
    def lead(self) -> LimitedPolicy:
        return LimitedPolicy(self.decision, self.decision.lead, self.limits)

    @cached_property
    def advised(self) -> LimitedPolicy:
        if self.verdict.kind == "personalise":
            return self.lead
        return LimitedPolicy(self.decision, self.best_single, self.limits)

    @property
    def best_single(self) -> Policy:
        return self.decision.blanket(self.verdict.best_arm)

    @cached_property
    def binds(self) -> bool:
        """Whether the limits hold back any action that the verdict weighs."""
        if not self.limits.are_set or self._reach is None:
            return False
        everyone = self.decision.dr_scores.audience_size
        return bool((self._reach < everyone).any()) or self.lead.is_held_back

    @cached_property
    def verdict(self) -> Verdict:
        if not self.binds or self._reach is None:
            return self.decision.verdict
        dr_scores, singles = self.decision.dr_scores, self._singles
        size, rows = dr_scores.audience_size, len(dr_scores.study.eval_rows)
        inference = self.lead.inference

        def variance_between(first: int, second: int) -> float:
            errors = (singles[first] - singles[second]).errors
            return inference.moments(errors * rows / size).variance

        evidence = VerdictEvidence(
            rows=rows,
            averages=np.array([single.value for single in singles]) / size,
            gains=[
                (self.lead.earnings - single).estimate(inference).times(1 / size)
                for single in singles
            ],
            variance_between=variance_between,
        )
        costs = dr_scores.single_costs * np.append(0, self._reach) / size
        verdict = weigh(evidence, inference, costs, dr_scores.study.test_rows)
        # A tight limit leaves few rows to judge on. The whole test's proof is not asked of them.
        is_ahead = verdict.gain.value > dr_scores.negligible
        if is_ahead and self.decision.verdict.kind == "personalise":
            return replace(verdict, kind="personalise", customers_needed=None)
        return verdict

    def single_profit(self, offer: int) -> Estimate:
        """The total for one offer, given without targeting."""
        blanket = self.decision.blanket(offer)
        if self.binds:
            return self._singles[offer].estimate(self.decision.inference(blanket))
        return LimitedPolicy(self.decision, blanket, Limits()).profit

    @cached_property
    def _reach(self) -> Floats | None:
        """How many can be given each offer. None if the budget cannot keep all on the control."""
        dr_scores, limits, advice = self.decision.dr_scores, self.limits, self.lead.advice
        size, arms = dr_scores.audience_size, len(dr_scores.study.arm_names)
        remaining = limits.remaining(arms)
        reach = np.minimum(remaining[FIRST_ARM + 1 :], min(size, remaining[CONTACTS]))
        if limits.hurdle:
            falls_short = dr_scores.profit.mean(axis=0) < limits.hurdle * dr_scores.single_costs
            reach[falls_short[1:]] = 0
        if limits.budget is None:
            return reach
        redemption = redemptions(dr_scores, advice).mean(axis=0)
        control = size * float(control_redemptions(dr_scores, advice).mean())
        costs = calibrate_costs(dr_scores, advice, np.arange(len(advice.spend)) % arms)
        for offer in range(1, arms):
            charges = Charges(costs, limits)
            for _ in range(2):  # At expected costs, and then with the allowance for that many.
                left = charges.left_for_offers(size, control)
                each = charges.cost(redemption)[offer]
                afforded = max(left, 0) / each if each > 0 else np.inf
                customers = min(reach[offer - 1], afforded)
                predicted = control + customers * redemption[offer]
                charges = Charges.for_risk(costs, limits, predicted, NO_SPEND)
            if left < 0 and dr_scores.control_has_costs:
                return None
            reach[offer - 1] = customers
        return reach

    @cached_property
    def _singles(self) -> list[Projection]:
        dr_scores, predicted = self.decision.dr_scores, self.lead.advice.profit
        rows = np.arange(len(predicted))
        singles = [Projection.of_nobody(len(rows))]
        for offer, customers in enumerate(np.asarray(self._reach), start=1):
            own = predicted[:, offer]
            earned = project(
                dr_scores.profit[:, offer], own, rows, customers, customers * own.mean()
            )
            fixed = dr_scores.economics.fixed_cost if customers else 0.0
            singles.append(replace(earned, value=earned.value - fixed))
        return singles


def advised_within(decision: Decision, limits: Limits) -> Policy:
    known = _ADVISED.setdefault(decision, {})
    if repr(limits) not in known:
        known[repr(limits)] = LimitedDecision(decision, limits).advised.policy.name
    return decision.policies[known[repr(limits)]]


def inference_within(decision: Decision, policy: Policy, arm: Ints) -> Inference:
    """For a policy that limits leave giving each row its `arm`."""
    most = decision.inference(replace(policy, out_of_fold=Choice(arm)))
    return learned_part(PolicyRows(decision.dr_scores, Choice(arm)), "profit", most)
