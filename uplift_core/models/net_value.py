"""Learners that answer in money."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from uplift_core.arrays import Floats
from uplift_core.economics import Economics, Pricing, over_nothing
from uplift_core.errors import InputError
from uplift_core.metrics.policy_value import aipw_scores
from uplift_core.models import boosting
from uplift_core.models.boosting import Target, lightgbm
from uplift_core.models.catalogue import CATALOGUE, UPLIFT_MODELS
from uplift_core.models.contract import UpliftModel, Yields, small_seed
from uplift_core.models.meta import EffectLearner
from uplift_core.models.nuisances import NuisanceModels
from uplift_core.models.outcome_model import out_of_fold_outcomes
from uplift_core.models.regressors import STOPPING_SHARE, default_settings, feature_table
from uplift_core.models.sample import Sample
from uplift_core.outcome import PLAIN


@dataclass(eq=False, repr=False)
class Costed(UpliftModel):
    """A learner that is given the value and the costs."""

    value: float | str = 1.0
    contact_cost: dict[Any, float] | None = None
    conversion_cost: dict[Any, float | str] | None = None

    def _fit_nuisances(self, sample: Sample) -> None:
        self.nuisances_ = NuisanceModels.fit(
            sample, {}, PLAIN, small_seed(self.random_state), self.n_jobs
        )

    def _pricing(self, x: Floats) -> Pricing:
        economics = Economics.of(self.value, self.contact_cost, self.conversion_cost)
        nuisances = self.nuisances_.predict(x, tuple(self.arms_), self.n_jobs)
        numeric = ~self.encoding_.categorical
        known = pd.DataFrame(x, columns=self.encoding_.names, copy=False).loc[:, numeric]
        return nuisances.pricing(economics, tuple(self.arms_), known, PLAIN)


class TwoStage(Costed):
    """`fit_sample` learns what costs cannot change, and `fit_money` the rest."""

    def fit_money(self, sample: Sample, pricing: Pricing, realised: Floats) -> Self:
        """`realised` is the profit that each row really earned."""
        raise NotImplementedError

    def _fit_alone(self, sample: Sample) -> Self:
        self.fit_sample(sample)._fit_nuisances(sample)
        pricing = self._pricing(sample.x)
        realised, _ = pricing.prices.realised(np.ravel(pricing.value), sample.y, sample.arm)
        return self.fit_money(sample, pricing, realised)


@dataclass(eq=False, repr=False)
class NetValueXLearner(TwoStage, EffectLearner):
    """The X-learner on profit (Zhao and Harinen 2019).

    `fit` takes X, (rows, features); `predict` gives net uplift in money, (rows, offers).

    Parameters
    ----------
    value : number or column of X, what one unit of the outcome is worth
    contact_cost, conversion_cost : dict by arm, optional; a conversion cost may be "10%"
    base_learner : "lightgbm", "random_forest", "linear" or a scikit-learn estimator
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    yields: ClassVar[Yields] = "money"
    learned = ("nuisances_", "models_", "effects_")

    def _fit(self, sample: Sample, seed: int) -> None:
        self.models_ = self._arm_models(sample, seed)

    def fit_money(self, sample: Sample, pricing: Pricing, realised: Floats) -> Self:
        expected = pricing.profit(self._each(self.models_, sample.x))
        seed = small_seed(self.random_state)
        self._fit_cross_effects(sample, seed, realised, lambda rows, k: expected[rows, k])
        return self

    def _predict(self, x: Floats) -> Floats:
        return self._predict_differences(x)


@dataclass(eq=False, repr=False)
class CounterfactualValueEstimator(Costed):
    """Prices any model's uplift on top of a model of the base rate (Zhao and Harinen 2019).

    `fit` takes X, (rows, features); `predict` gives net uplift in money, (rows, offers).

    Parameters
    ----------
    value : number or column of X, what one unit of the outcome is worth
    contact_cost, conversion_cost : dict by arm, optional; a conversion cost may be "10%"
    uplift_model : a learner, or "x", "auto", "forest", "s", "t" or "dr"
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    uplift_model: Any = UPLIFT_MODELS[0]

    learned = ("nuisances_", "model_")

    def _fit(self, sample: Sample, seed: int) -> None:
        chosen = self.uplift_model
        if isinstance(chosen, str) and chosen in UPLIFT_MODELS:
            chosen = CATALOGUE[chosen].learner(n_jobs=self.n_jobs, random_state=self.random_state)
        if getattr(chosen, "yields", None) != "outcomes":
            raise InputError(
                f"uplift_model must be a learner, or one of {', '.join(UPLIFT_MODELS)}."
            )
        self.model_ = clone(chosen).fit_sample(sample)
        self._fit_nuisances(sample)

    def _predict(self, x: Floats) -> Floats:
        uplift = over_nothing(self.model_.predict_arms(x, tuple(self.arms_)))
        means = self.nuisances_.outcome.predict(x, self.n_jobs)[:, :1] + uplift
        return means.clip(0, 1) if self.nuisances_.purchase is None else means

    def _predict_differences(self, x: Floats) -> Floats:
        return self._pricing(x).profit(self._predict(x))


class EruptMaximiser(TwoStage):
    """Learns the policy itself: a softmax over arms that maximises the AIPW profit.

    After Ibotta's ERUPT maximiser, whose own loss assumes equal arms. `fit` takes X, (rows,
    features); `predict` gives each row's arm, (rows,).

    Parameters
    ----------
    value : number or column of X, what one unit of the outcome is worth
    contact_cost, conversion_cost : dict by arm, optional; a conversion cost may be "10%"
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    yields: ClassVar[Yields] = "choices"
    learned = ("nuisances_", "booster_")

    def _fit(self, sample: Sample, seed: int) -> None:
        """Everything that it learns depends on the costs."""

    def fit_money(self, sample: Sample, pricing: Pricing, realised: Floats) -> Self:
        seed, table = small_seed(self.random_state), feature_table(sample, self.n_jobs)
        expected = pricing.profit(out_of_fold_outcomes(sample, seed, self.n_jobs))
        scores = aipw_scores(expected, sample.arm, realised, sample.shares[sample.arm])
        scores = (scores - scores.mean(axis=1, keepdims=True)) * sample.weights[:, None]
        scores /= scores.std() or 1
        stopping = sample.splitter.uniform(np.random.default_rng(seed)) < STOPPING_SHARE
        learn_from, judge_on = scores[~stopping], scores[stopping]

        def gradient(raw: Floats, _: Any) -> tuple[Floats, Floats]:
            chance = softmax(raw, axis=1)
            advantage = learn_from - (chance * learn_from).sum(axis=1, keepdims=True)
            # The true curvature changes sign; this bound on it keeps every step uphill.
            return -chance * advantage, chance * (1 - chance) + 0.05

        def stopping_profit(raw: Floats, _: Any) -> tuple[str, float, bool]:
            return "profit", float((softmax(raw, axis=1) * judge_on).sum()), True

        everyone = Target(np.arange(len(sample)), np.zeros(len(sample)))
        settings = default_settings(len(sample), "effect") | table.run_settings(len(sample))
        settings |= {"objective": gradient, "num_class": sample.arms, "metric": "none"}
        booster = lightgbm.train(
            settings | {"learning_rate": 0.5, "seed": seed},
            table.dataset(everyone.part(~stopping)),
            num_boost_round=300,
            valid_sets=[table.dataset(everyone.part(stopping))],
            feval=stopping_profit,
            callbacks=[lightgbm.early_stopping(25, verbose=False)],
        )
        self.booster_ = boosting.finished(booster, booster.best_iteration)
        return self

    def _predict(self, x: Floats) -> Floats:
        preferences = boosting.predict(self.booster_, x, self.n_jobs, raw=True)
        return preferences.reshape(-1, len(self.arms_))

    def predict(self, X: Any, sent: Any = None) -> pd.Series:
        """The arm for each customer."""
        return self._frame(self._predict(self._encode(X, sent)), X, self.arms_).idxmax(axis=1)
