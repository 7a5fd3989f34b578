"""What a team does without an uplift model, put under the same contract so it can be judged."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.optimize import isotonic_regression

from uplift_core.arrays import Floats
from uplift_core.errors import InputError
from uplift_core.models.contract import UpliftModel, Yields
from uplift_core.models.meta import TLearner
from uplift_core.models.sample import Sample

SCORE_GROUPS = 10


class ResponseModel(TLearner):
    """Ranks by who buys after an offer, as if nobody would have bought without it.

    It is the baseline that uplift models must beat: see docs/methods.md. `fit` takes X, (rows,
    features); `predict` gives the outcome under each offer, (rows, offers).

    Parameters
    ----------
    base_learner : "lightgbm", "random_forest", "linear" or a scikit-learn estimator
    lightgbm : dict of LightGBM settings, optional
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    def _predict(self, x: Floats) -> Floats:
        return as_if_nobody_buys_unprompted(super()._predict(x))


def as_if_nobody_buys_unprompted(outcomes: Floats) -> Floats:
    return outcomes * (np.arange(outcomes.shape[1]) > 0)


@dataclass(eq=False, repr=False)
class FromColumn(UpliftModel):
    """Trained on that one column alone."""

    column: str = ""


class OwnScore(FromColumn):
    """Keeps the score's order, highest first, and learns only what uplift each rank stands for."""

    learned = ("knots_", "means_", "tilt_")

    def _fit(self, sample: Sample, seed: int) -> None:
        score = sample.x[:, 0]
        if sample.categorical[0] or np.isnan(score).all():
            raise InputError(f"The score column {self.column!r} must hold numbers.")
        self.knots_ = np.unique(np.nanquantile(score, np.linspace(0, 1, 201)))
        group = np.minimum(self._rank(score) * SCORE_GROUPS, SCORE_GROUPS - 1).astype(int)
        mass, total = np.zeros((2, SCORE_GROUPS, sample.arms))
        np.add.at(mass, (group, sample.arm), sample.weights)
        np.add.at(total, (group, sample.arm), sample.weights * sample.y)
        means = (total + total.sum(axis=0) / mass.sum(axis=0)) / (mass + 1)
        self.means_ = means.copy()
        for offer in range(1, sample.arms):
            uplift, rows = means[:, offer] - means[:, 0], mass.sum(axis=1) + 1e-9
            self.means_[:, offer] = means[:, 0] + isotonic_regression(uplift, weights=rows).x
        # A slope too slight to change a decision, so that flat stretches keep the score's order.
        self.tilt_ = float(0.2 * sample.y.std() / len(sample) ** 0.5)

    def _rank(self, score: Floats) -> Floats:
        ranks = np.interp(score, self.knots_, np.linspace(0, 1, len(self.knots_)))
        return np.where(np.isnan(score), -0.01, ranks)

    def _predict(self, x: Floats) -> Floats:
        rank, centres = self._rank(x[:, 0]), (np.arange(SCORE_GROUPS) + 0.5) / SCORE_GROUPS
        means = np.column_stack([np.interp(rank, centres, arm) for arm in self.means_.T])
        means[:, 1:] += self.tilt_ * (rank[:, None] - 0.5)
        return means


class OwnRule(FromColumn):
    """A column that names each customer's offer, or a yes/no column: yes gets the best offer."""

    yields: ClassVar[Yields] = "choices"
    learned = ("arm_of_",)

    def _fit(self, sample: Sample, seed: int) -> None:
        values = sample.x[:, 0]
        if sample.categorical[0]:
            arms = {str(name).strip().casefold(): k for k, name in enumerate(sample.arm_names)}
            levels = self.encoding_.levels[self.column]
            if unknown := [level for level in levels if level.strip().casefold() not in arms]:
                raise InputError(
                    f"The rule column {self.column!r} holds {unknown[0]!r}, which is not an arm. "
                    "It must hold arm names, or yes and no."
                )
            self.arm_of_ = np.array([arms[level.strip().casefold()] for level in levels])
        elif np.isin(values[~np.isnan(values)], (0, 1)).all():
            mass = sample.weights * (values == 1)
            means = np.bincount(sample.arm, mass * sample.y) / (
                np.bincount(sample.arm, mass) + 1e-9
            )
            self.arm_of_ = np.array([0, 1 + means[1:].argmax()])
        else:
            raise InputError(f"The rule column {self.column!r} must hold arm names, or yes and no.")

    def _predict(self, x: Floats) -> Floats:
        arm = np.zeros(len(x), int)
        for code, chosen in enumerate(self.arm_of_):
            arm[x[:, 0] == code] = chosen
        return np.eye(len(self.arms_))[arm]
