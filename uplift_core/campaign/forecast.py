"""What a campaign should spend and earn, and what its hold-out would cost and show."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND, Limits
from uplift_core.arrays import Ints
from uplift_core.campaign.assignment import Terms
from uplift_core.campaign.ledger import Tally
from uplift_core.campaign.record import SENT, Forecast, OfferForecast, Status
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.policy_value import Choice
from uplift_core.metrics.power import HoldoutTradeoff
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.limited import inference_within
from uplift_core.study.plan import EVERYONE
from uplift_core.study.policies import Advice, Policy, advise
from uplift_core.study.projection import Projection, project, reference_rows_by_offer
from uplift_core.study.rehearsal import rehearse
from uplift_core.study.spending import Spend

OPEN_TO_POLICY = [Status.NOT_TARGETED, Status.CONTACTED, Status.HELD_OUT]


@dataclass(frozen=True, eq=False)
class Forecaster:
    decision: Decision
    policy: Policy
    terms: Terms
    tally: Tally
    holdout: float

    def forecast(self) -> Forecast:
        dr_scores, eval_rows = self.dr_scores, self.dr_scores.study.eval_rows
        inference = inference_within(self.decision, self.policy, self.terms.rehearsal.arm)
        offers, profit, targeted, outcome = {}, self._nobody, self._nobody, self._nobody
        for offer, name in enumerate(eval_rows.offers, start=1):
            own, drawn = (self._project("profit", s, offer) for s in SENT)
            earned = self._with_luck(own + drawn, "profit", offer)
            spend = sum(self._offer_spend(status, offer) for status in SENT)
            offers[name] = OfferForecast(self._sent(offer), spend, earned.estimate(inference))
            profit, targeted = profit + earned, targeted + own
            own, drawn = (self._project("uplift", s, offer) for s in SENT)
            outcome += self._with_luck(own + drawn, "uplift", offer)
        fixed = dr_scores.economics.fixed_cost if self.tally.rows[SENT, 1:].any() else 0.0
        whole = self._policy_spend() + self.terms.slice_spend + Spend(fixed)
        simple_offer, over_simple = self._against_simple(targeted, fixed)
        return Forecast(
            offers=offers,
            spend=whole.estimate,
            profit=profit.estimate(inference).plus(-fixed),
            outcome=outcome.estimate(inference),
            predicted_profit=float(sum(self.tally.sums["profit"][s].trace() for s in SENT)),
            simple_offer=simple_offer,
            over_simple=over_simple,
        )

    @property
    def dr_scores(self) -> DRScores:
        return self.decision.dr_scores

    @cached_property
    def _advice(self) -> Advice:
        return advise(self.dr_scores, self.policy, self.dr_scores.study.out_of_fold)

    @cached_property
    def _reference_rows(self) -> dict[int, Ints]:
        return reference_rows_by_offer(
            self.dr_scores.study.eval_rows, self._advice, self.terms.rehearsal.arm
        )

    @cached_property
    def _all_rows(self) -> Ints:
        return np.arange(len(self.dr_scores.study.eval_rows))

    @cached_property
    def _nobody(self) -> Projection:
        return Projection.of_nobody(len(self._all_rows))

    def _sent(self, offer: int) -> int:
        return int(self.tally.rows[SENT, offer].sum())

    def _project(self, kind: str, status: Status, offer: int) -> Projection:
        rows = self._reference_rows[offer] if status == Status.CONTACTED else self._all_rows
        scores, predicted = (getattr(of, kind)[:, offer] for of in (self.dr_scores, self._advice))
        customers, total = self.tally.rows[status, offer], self.tally.sums[kind][status, offer]
        return project(scores, predicted, rows, int(customers), float(total[offer]))

    def _with_luck(self, expected: Projection, kind: str, offer: int) -> Projection:
        """Adds the chance variation in what these very customers will do."""
        eval_rows, reference_rows = self.dr_scores.study.eval_rows, self._reference_rows[offer]
        rows = reference_rows[eval_rows.arm[reference_rows] == offer]
        if not len(rows):
            return expected
        scores, predicted = (getattr(of, kind)[:, offer] for of in (self.dr_scores, self._advice))
        # A score magnifies its row's surprise by 1 / propensity.
        surprise = (scores[rows] - predicted[rows]) * eval_rows.propensity[rows]
        luck = self._sent(offer) * float(np.mean(surprise**2))
        return replace(expected, variance=expected.variance + luck)

    def _offer_spend(self, status: Status, offer: int) -> float:
        costs = self.terms.costs if status == Status.CONTACTED else self.terms.slice_costs
        customers = self.tally.rows[status, offer]
        redemption = self.tally.sums["redemption"][status, offer, offer]
        redemption += self.tally.sums["control_redemption"][status, offer, offer]
        return float(customers * costs.contact[offer] + costs.factor * redemption)

    def _policy_spend(self) -> Spend:
        """On all who were open to it: those whom it does not contact get the control."""
        customers = self.tally.rows[Status.CONTACTED].copy()
        customers[0] = self.tally.rows[OPEN_TO_POLICY].sum() - customers.sum()
        redemption = self.tally.sums["redemption"][Status.CONTACTED].trace()
        return self.terms.costs.total(customers, self.terms.control_redemption + float(redemption))

    def _against_simple(
        self, targeted: Projection, fixed: float
    ) -> tuple[str | None, Estimate | None]:
        """One offer to as many, drawn at random, as the same limits allow; or nothing."""
        study = self.dr_scores.study
        options: dict[str | None, Projection] = {None: self._nobody}
        for offer, name in enumerate(study.eval_rows.offers, start=1):
            blanket = self._at_random(offer)
            options[name] = replace(
                blanket, value=blanket.value - self.dr_scores.economics.fixed_cost
            )
        best = max(options, key=lambda name: options[name].value)
        is_that_policy = self.policy.name == (EVERYONE + best if best else "nobody")
        if is_that_policy and (best is None or not self.terms.limits.are_set):
            return best, None
        return best, (targeted - options[best]).estimate(study.inference).plus(-fixed)

    def _at_random(self, offer: int) -> Projection:
        pool = int(self.tally.rows[OPEN_TO_POLICY].sum())
        if not pool:
            return self._nobody
        profit, redemption = (
            float(self.tally.sums[kind][OPEN_TO_POLICY, :, offer].sum()) / pool
            for kind in ("profit", "redemption")
        )
        costs = self.terms.slice_costs
        each = costs.cost(np.array(redemption), self.terms.rehearsal.charges.surcharge)[offer]
        remaining = self.terms.limits.remaining(len(costs.contact))
        affordable = remaining[SPEND] / each if each > 0 else math.inf
        reach = min(
            pool * (1 - self.holdout), affordable, *remaining[[CONTACTS, FIRST_ARM + offer]]
        )
        scores, predicted = self.dr_scores.profit[:, offer], self._advice.profit[:, offer]
        return project(scores, predicted, self._all_rows, float(reach), float(reach * profit))


def holdout_tradeoff(
    dr_scores: DRScores, policy: Policy, limits: Limits, audience: int
) -> HoldoutTradeoff | None:
    """For an audience like the test's customers. None if the policy targets next to nobody."""
    study, eval_rows = dr_scores.study, dr_scores.study.eval_rows
    advice = advise(dr_scores, policy, study.out_of_fold)
    tried = rehearse(dr_scores, advice, limits, audience)
    arm = tried.arm.copy()
    for offer, reference_rows in reference_rows_by_offer(eval_rows, advice, tried.arm).items():
        if tried.customers[offer]:
            arm[reference_rows[tried.arm[reference_rows] == 0]] = offer
    targeted = arm > 0
    sides = targeted & (eval_rows.arm == arm), targeted & (eval_rows.arm == 0)
    if min(map(np.count_nonzero, sides)) < 2:
        return None
    profit = float(Choice(arm).collect(dr_scores.profit)[targeted].mean())
    with_offer, without = (float(dr_scores.realised_profit[rows].std()) for rows in sides)
    return HoldoutTradeoff(round(tried.customers[1:].sum()), profit, with_offer, without)
