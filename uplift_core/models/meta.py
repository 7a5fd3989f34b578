"""The S-, T-, X- and DR-learners."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import is_classifier

from uplift_core.arrays import Floats, Ints
from uplift_core.errors import InputError
from uplift_core.models.boosting import Target
from uplift_core.models.catalogue import BASE_LEARNERS
from uplift_core.models.contract import UpliftModel
from uplift_core.models.lightgbm_settings import checked_settings, for_effects
from uplift_core.models.outcome_model import MAX_ROWS, cross_fit_outcomes, out_of_fold_outcomes
from uplift_core.models.regressors import (
    Learns,
    Recipe,
    Regressor,
    feature_table,
    table_with_arm,
    with_arm,
)
from uplift_core.models.sample import Sample


@dataclass(eq=False, repr=False)
class MetaLearner(UpliftModel):
    """Built from a base learner. Given a classifier, stages that need a regressor use LightGBM."""

    stages: ClassVar[tuple[str, ...]] = ("outcome",)  # what the base learner is fitted to
    base_learner: Any = BASE_LEARNERS[0]
    lightgbm: dict[str, Any] | None = None

    def _recipe(self, sample: Sample, seed: int) -> Recipe:
        """Refuses settings that none of this learner's stages would use."""
        settings, base = checked_settings(self.lightgbm, sample.is_yes_no), self.base_learner
        if isinstance(base, str):
            uses_lightgbm = base != "linear"
        else:
            uses_lightgbm = "effect" in self.stages and is_classifier(base)
        if settings and not uses_lightgbm:
            raise InputError("This base_learner does not use LightGBM. Leave out `lightgbm`.")
        boosts_outcomes = "outcome" in self.stages and isinstance(base, str)
        if not boosts_outcomes and for_effects(settings) != settings:
            raise InputError(
                "Here LightGBM learns only effects, which may be any number. Leave out its "
                "objective and metric, or choose ones for regression."
            )
        return Recipe(base, settings, seed)

    def _arm_models(self, sample: Sample, seed: int) -> list[Regressor]:
        """One model of the outcome for each arm, shared by all learners with the same recipe."""
        recipe, table = self._recipe(sample, seed), feature_table(sample, self.n_jobs)

        def fit_arm(arm: int) -> Regressor:
            rows = sample.rows_of(arm)
            return recipe.fit(table, target_on(sample, rows, sample.y[rows]), _learns(sample))

        key = ("arm models", repr(recipe))
        return sample.shared(key, lambda: table.each(fit_arm, range(sample.arms)))

    def _each(self, models: list[Regressor], x: Floats) -> Floats:
        return np.column_stack([model.predict(x, self.n_jobs) for model in models])


class SLearner(MetaLearner):
    """One model of the outcome, with the arm as a feature (Künzel et al. 2019).

    `fit` takes X, (rows, features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    base_learner : "lightgbm", "random_forest", "linear" or a scikit-learn estimator
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    learned = ("model_",)

    def _fit(self, sample: Sample, seed: int) -> None:
        target = Target(np.arange(len(sample)), sample.y, sample.weight)
        table = table_with_arm(sample, self.n_jobs)
        # Where the outcome is smooth, random cuts spread the arm's effect better than greedy ones.
        recipe = replace(self._recipe(sample, seed), rival={"extra_trees": True, "num_leaves": 24})
        self.model_ = recipe.fit(table, target, _learns(sample))

    def _predict(self, x: Floats) -> Floats:
        arms = len(self.arms_)
        each = [self.model_.predict(with_arm(x, arm, arms), self.n_jobs) for arm in range(arms)]
        return np.column_stack(each)


class TLearner(MetaLearner):
    """One model of the outcome for each arm (Künzel et al. 2019).

    `fit` takes X, (rows, features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    base_learner : "lightgbm", "random_forest", "linear" or a scikit-learn estimator
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    learned = ("models_",)

    def _fit(self, sample: Sample, seed: int) -> None:
        self.models_ = self._arm_models(sample, seed)

    def _predict(self, x: Floats) -> Floats:
        return self._each(self.models_, x)


@dataclass(frozen=True, eq=False)
class CrossEffect:
    """The X-learner's second stage for one offer."""

    from_control: Regressor
    from_offer: Regressor
    offer_share: float

    def predict(self, x: Floats, n_jobs: int | None) -> Floats:
        # The smaller arm's effects were imputed by the larger arm's model, so they count more.
        control, offer = self.from_control.predict(x, n_jobs), self.from_offer.predict(x, n_jobs)
        return self.offer_share * control + (1 - self.offer_share) * offer


class EffectLearner(MetaLearner):
    """Its last stage is a model of each offer's CATE."""

    stages: ClassVar[tuple[str, ...]] = ("outcome", "effect")
    effects_: list[CrossEffect | Regressor]

    def _fit_cross_effects(
        self, sample: Sample, seed: int, realised: Floats, expected: Callable[[Ints, int], Floats]
    ) -> None:
        """`expected` predicts `realised` for some rows, had they got some arm."""
        recipe, table = self._recipe(sample, seed), feature_table(sample, self.n_jobs)
        control = sample.rows_of(0)

        def fit_offer(offer: int) -> CrossEffect:
            treated = sample.rows_of(offer)
            imputed = (
                target_on(sample, control, expected(control, offer) - realised[control]),
                target_on(sample, treated, realised[treated] - expected(treated, 0)),
            )
            from_control, from_offer = table.each(
                lambda own: recipe.fit(table, own, "effect"), imputed
            )
            share = sample.shares[offer] / (sample.shares[offer] + sample.shares[0])
            return CrossEffect(from_control, from_offer, float(share))

        self.effects_ = [fit_offer(offer) for offer in range(1, sample.arms)]

    def _predict_differences(self, x: Floats) -> Floats:
        return over_control([effect.predict(x, self.n_jobs) for effect in self.effects_])


class XLearner(EffectLearner):
    """Learns from effects that the other arm's model imputes (Künzel et al. 2019).

    Given a classifier as `base_learner`, the effects are learned by LightGBM. `fit` takes X, (rows,
    features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    base_learner : "lightgbm", "random_forest", "linear" or a scikit-learn estimator
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    learned = ("control_model_", "effects_")

    def _fit(self, sample: Sample, seed: int) -> None:
        models = self._arm_models(sample, seed)
        self.control_model_ = models[0]
        self._fit_cross_effects(
            sample,
            seed,
            sample.y,
            lambda rows, k: models[k].predict(sample.x_of(rows), self.n_jobs),
        )

    def _predict(self, x: Floats) -> Floats:
        return self._each([self.control_model_], x) + self._predict_differences(x)


class DRLearner(EffectLearner):
    """Regresses each row's AIPW score, from cross-fitted nuisance models, on the features.

    See docs/methods.md. `fit` takes X, (rows, features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    base_learner : "lightgbm", "random_forest", "linear" or a scikit-learn estimator
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    stages = ("effect",)
    learned = ("outcomes_", "effects_")

    def _fit(self, sample: Sample, seed: int) -> None:
        self.outcomes_ = cross_fit_outcomes(sample.at_most(MAX_ROWS), seed, self.n_jobs).model
        means, self.effects_ = out_of_fold_outcomes(sample, seed, self.n_jobs), []
        residual = sample.y - means[np.arange(len(sample)), sample.arm]
        surprise = residual / sample.shares[sample.arm]
        for offer in range(1, sample.arms):
            rows = sample.rows_of(0, offer)
            pair_share = sample.shares[0] + sample.shares[offer]
            sign = np.where(sample.arm[rows] == offer, pair_share, -pair_share)
            score = means[rows, offer] - means[rows, 0] + sign * surprise[rows]
            table, target = feature_table(sample, self.n_jobs), target_on(sample, rows, score)
            self.effects_.append(self._recipe(sample, seed).fit(table, target, "effect"))

    def _predict(self, x: Floats) -> Floats:
        return self.outcomes_.predict(x, self.n_jobs)[:, :1] + self._predict_differences(x)


def target_on(sample: Sample, rows: Ints, values: Floats) -> Target:
    return Target(rows, values, None if sample.weight is None else sample.weight[rows])


def over_control(uplifts: list[Floats]) -> Floats:
    """Uplift for each offer, after a column of zeros for the control."""
    return np.column_stack([np.zeros(len(uplifts[0])), *uplifts])


def _learns(sample: Sample) -> Learns:
    return "chance" if sample.is_yes_no else "amount"
