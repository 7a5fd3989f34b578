"""The base learners that meta-learners are built from."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.models import boosting
from uplift_core.models.boosting import BinnedTable, Settings, Target, lightgbm
from uplift_core.models.catalogue import BASE_LEARNERS
from uplift_core.models.lightgbm_settings import for_effects
from uplift_core.models.linear import Design, Linear
from uplift_core.models.sample import Sample

# chance: a yes/no outcome. amount: a numeric one. effect: a noisy difference between arms.
Learns = Literal["chance", "amount", "effect"]
STOPPING_SHARE = 0.2
# Above this, the rows set aside for stopping are not worth a second fit.
REFIT_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class Regressor:
    model: Any  # a constant, a Booster, a Linear or a scikit-learn estimator
    design: Design | None = None

    def predict(self, x: Floats, n_jobs: int | None) -> Floats:
        if isinstance(self.model, float) or len(x) == 0:
            return np.full(len(x), self.model, float)
        if isinstance(self.model, lightgbm.Booster):
            return boosting.predict(self.model, x, n_jobs)
        if self.design is None:
            return np.asarray(self.model.predict(x))
        if is_classifier(self.model):
            return np.asarray(self.model.predict_proba(self.design.transform(x))[:, 1])
        return np.asarray(self.model.predict(self.design.transform(x)))


@dataclass(frozen=True)
class Recipe:
    """`settings` are from `checked_settings`; given `num_iterations`, there is no early stopping.

    `rival` changes the default settings, and is used if it does better on the stopping rows.
    """

    learner: Any
    settings: Settings
    seed: int
    rival: Settings | None = None

    def fit(self, table: BinnedTable, target: Target, learns: Learns) -> Regressor:
        if isinstance(self.learner, str) and self.learner not in BASE_LEARNERS:
            raise InputError(f"base_learner must be {', '.join(BASE_LEARNERS)} or an estimator.")
        if target.values.min() == target.values.max() or table.splitter(target).group_count < 10:
            return Regressor(float(np.average(target.values, weights=target.weight)))
        if not isinstance(self.learner, str):
            if learns == "chance" or not is_classifier(self.learner):
                return self._fit_estimator(table, target)
            if learns == "amount":
                raise InputError("A numeric outcome needs a regressor as its base learner.")
        if self.learner == "linear":
            design = Design.fit(table.x, table.categorical)
            return Regressor(Linear.fit(design, table, target, learns == "chance"))
        settings = default_settings(len(target.rows), learns) | {"seed": self.seed}
        if self.learner == "random_forest":
            settings |= _forest_settings(len(target.rows), learns)
        recipe = replace(self, settings=for_effects(self.settings)) if learns == "effect" else self
        return Regressor(recipe.boost(table, target, settings))

    def boost(self, table: BinnedTable, target: Target, defaults: Settings) -> lightgbm.Booster:
        try:
            return self._boost(table.binned_for(self.settings), target, defaults)
        except lightgbm.basic.LightGBMError as error:
            if not self.settings:
                raise
            raise InputError(f"LightGBM cannot use these settings: {error}".strip()) from error

    def _boost(self, table: BinnedTable, target: Target, defaults: Settings) -> lightgbm.Booster:
        if target.weight is not None:
            defaults = _for_uneven_weights(defaults, target.weight)
        settings = defaults | self.settings
        if (rounds := settings.pop("num_iterations", None)) is not None:
            return table.boost(target, settings, rounds)
        stopping = table.splitter(target).share(STOPPING_SHARE, np.random.default_rng(self.seed))
        splits = [(target, stopping)]
        stopped = table.cross_boost(splits, settings)
        if len(target.rows) > REFIT_ROWS:
            return stopped.boosters[0]
        if self.rival:
            other_settings = defaults | self.rival | self.settings
            other = table.cross_boost(splits, other_settings)
            if other.loss < stopped.loss:
                settings, stopped = other_settings, other
        return table.boost(target, settings, stopped.rounds)

    def _fit_estimator(self, table: BinnedTable, target: Target) -> Regressor:
        model, design = clone(self.learner), Design.fit(table.x, table.categorical, clip=False)
        if is_classifier(model) and not hasattr(model, "predict_proba"):
            raise InputError("A classifier must have predict_proba: hard labels give no uplift.")
        if target.weight is not None and not has_fit_parameter(model, "sample_weight"):
            raise InputError("These rows are weighted, and the base learner takes no weights.")
        weight = {} if target.weight is None else {"sample_weight": target.weight}
        model.fit(design.transform(table.x[target.rows]), target.values, **weight)
        return Regressor(model, design)


def default_settings(rows: int, learns: Learns) -> Settings:
    """Trees grow with the data; effects are fainter than outcomes, so theirs stay smaller."""
    faint = learns == "effect"
    leaves = rows**0.25 * {"effect": 0.6, "chance": 0.7, "amount": 1.2}[learns]
    return boosting.loss_for(learns == "chance") | {
        "learning_rate": 0.1 if rows < 300_000 else 0.2,
        "num_leaves": int(np.clip(leaves, 7 if faint else 4, 63)),
        "min_data_in_leaf": int(max(5, rows**0.5 * (1.0 if faint else 0.4))),
        "lambda_l2": 5.0 if learns == "chance" else 1.0,
        "cat_smooth": 30.0,
    }


def _for_uneven_weights(settings: Settings, weight: Floats) -> Settings:
    """Such rows tell as much as fewer would, by Kish's design effect, so a leaf needs more."""
    design_effect = float(np.mean(weight**2) / weight.mean() ** 2)
    return settings | {
        "min_data_in_leaf": round(settings["min_data_in_leaf"] * design_effect),
        "lambda_l2": settings["lambda_l2"] * design_effect,
    }


def _forest_settings(rows: int, learns: Learns) -> Settings:
    """LightGBM's random forest, which unlike scikit-learn's can be stored without pickle."""
    return {
        "objective": "regression",
        "boosting": "rf",
        "num_iterations": 100,
        "num_leaves": 128 if learns == "amount" else 48,
        "bagging_fraction": 0.6,
        "bagging_freq": 1,
        "feature_fraction_bynode": 0.6,
        "min_data_in_leaf": int(max(5, rows**0.5 / 2)),
    }


def feature_table(sample: Sample, n_jobs: int | None) -> BinnedTable:
    return sample.shared(
        "table", lambda: BinnedTable(sample.x, sample.categorical, n_jobs, sample.groups)
    )


def table_with_arm(sample: Sample, n_jobs: int | None) -> BinnedTable:
    def build() -> BinnedTable:
        categorical = np.pad(sample.categorical, (0, arm_columns(sample.arms).shape[1]))
        x = with_arm(sample.x, sample.arm, sample.arms)
        return BinnedTable(x, categorical, n_jobs, sample.groups)

    return sample.shared("table with arm", build)


def arm_columns(arms: int) -> Floats:
    """A flag for each offer and, given several, one for the control: one split parts it off."""
    return np.eye(arms, dtype=np.float32)[:, 1 if arms == 2 else 0 :]


def with_arm(x: Floats, arm: Any, arms: int) -> Floats:
    flags = arm_columns(arms)
    joined = np.empty((len(x), x.shape[1] + flags.shape[1]), np.float32, order="F")
    joined[:, : x.shape[1]], joined[:, x.shape[1] :] = x, flags[arm]
    return joined
