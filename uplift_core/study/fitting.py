"""Fits the models of a plan on one set of training rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.contract import small_seed
from uplift_core.models.encoding import Encoding
from uplift_core.models.fitted import Fitted
from uplift_core.models.net_value import RealisedProfit, TwoStage
from uplift_core.models.nuisances import NuisanceModels
from uplift_core.models.rebalancing import rebalance
from uplift_core.models.sample import Sample, balancing_weights, in_order_of_appearance
from uplift_core.study.plan import Plan
from uplift_core.study.realised import order_value_columns, realised_money


@dataclass(frozen=True, eq=False)
class Fitter:
    """`rows` of the experiment are trained on; None is all of them."""

    experiment: Experiment
    rows: Ints | None
    plan: Plan
    n_jobs: int | None

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding.fit(self.experiment.features)

    @cached_property
    def sample(self) -> Sample:
        arm, names = in_order_of_appearance(self.experiment.arm, self.experiment.arm_names)
        weight = balancing_weights(self.experiment.arm, self.experiment.propensity)
        x = self.encoding.transform(self.experiment.features, self.rows)
        y, weight = (
            self._own(self.experiment.outcome),
            weight if weight is None else self._own(weight),
        )
        return Sample(x, self.encoding.categorical, y, self._own(arm), names, weight)

    @cached_property
    def rebalanced(self) -> tuple[Sample, float]:
        """The sample that uplift models learn from, and the share of non-buyers in it."""
        if self.plan.rebalancing == "none":
            return self.sample, 1.0
        change = rebalance(self.plan.rebalancing, self.sample.arm, self.sample.y, self.plan.seed)
        if change.weight is not None:
            return self.sample.evened_out(change.weight), 1.0
        return self.sample.take(change.rows), change.non_buyers_kept

    def _own(self, values: np.ndarray) -> np.ndarray:
        return np.array(values) if self.rows is None else values[self.rows]

    def nuisance_models(self) -> NuisanceModels:
        order_values = {
            name: self._own(self.experiment.column(name).to_numpy(float))
            for name in order_value_columns(self.experiment)
        }
        seed, negated = small_seed(self.plan.seed), self.experiment.is_negated
        return NuisanceModels.fit(
            self.sample, order_values, negated, seed, self.n_jobs, self.encoding
        )

    def fit(self, spec: ModelSpec) -> Fitted:
        """A priced model gets its first stage only; `price` completes it."""
        model = spec.build(self.plan.seed, self.n_jobs)
        model.encoding_, (sample, kept) = self.encoding, self.rebalanced
        if spec.entry.priced:
            sample, kept = self.sample, 1.0
        if spec.column:
            self.experiment.require_known_before(spec.column, spec.title.lower())
            frame = self.experiment.columns[[spec.column]]
            model.encoding_, kept = Encoding.fit(frame), 1.0
            x = model.encoding_.transform(frame, self.rows)
            sample = replace(self.sample, x=x, categorical=model.encoding_.categorical)
        return Fitted(model.fit_sample(sample), kept)

    def price(
        self, fitted: Fitted, nuisance_models: NuisanceModels, economics: Economics
    ) -> Fitted:
        assert isinstance(fitted.model, TwoStage)
        sample, own = self.sample, self.experiment
        own = own if self.rows is None else own.take(self.rows)
        own = replace(own, arm=sample.arm, arm_names=sample.arm_names)
        nuisances = nuisance_models.predict(sample.x, sample.arm_names, self.n_jobs)
        pricing = nuisances.pricing(economics, own.arm_names, own.columns, own.is_negated)
        fitted.model.fit_money(
            sample, RealisedProfit(pricing, realised_money(own, economics, pricing)[0])
        )
        return fitted
