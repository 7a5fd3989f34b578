"""One model's ranking of the rows of one offer and the control."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError
from uplift_core.metrics import inputs
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import Inference
from uplift_core.metrics.means import BinMeans
from uplift_core.metrics.steps import Steps
from uplift_core.metrics.sums import BinSums, Curves


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every array has one value a row.

    score      higher means more uplift expected; the model never saw the row
    weight     1 / the row's propensity, where that varies
    fold       which model scored the row, from 0; scores are compared only within a fold
    baseline   an out-of-fold prediction of the outcome that ignores the row's own arm. Taking it
               off cuts the noise of the curves and leaves their expectation as it was.
    groups     alike for rows that were randomised together
    """

    outcome: Floats
    treated: Flags
    score: Floats
    weight: Floats | None = None
    fold: Ints | None = None
    baseline: Floats | None = None
    groups: Ints | None = None

    def __post_init__(self) -> None:
        inputs.require_same_length(
            outcome=self.outcome,
            treated=self.treated,
            score=self.score,
            weight=self.weight,
            fold=self.fold,
            baseline=self.baseline,
            groups=self.groups,
        )
        if self.treated.dtype != np.bool_:
            raise TypeError("`treated` must be an array of booleans")
        if self.treated.all() or not self.treated.any():
            raise InputError("Uplift needs both treated and control rows, and one arm has none.")
        if not np.isfinite(self.score).all():
            raise InputError("The score has blank or infinite values. Give every row a number.")

    @classmethod
    def checked(
        cls, y: ArrayLike, treated: ArrayLike, score: ArrayLike, propensity: ArrayLike | None = None
    ) -> "Ranking":
        inputs.require_same_index(y=y, treated=treated, score=score, propensity=propensity)
        flags = inputs.treated_flags(treated)
        plain = cls(inputs.numbers(y, "y"), flags, inputs.numbers(score, "score"))
        if propensity is None:
            return plain
        return replace(plain, weight=inputs.inverse_propensity(propensity, flags))

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def has_folds(self) -> bool:
        return self.fold is not None and bool(self.fold.min() != self.fold.max())

    @cached_property
    def inference(self) -> Inference:
        return Inference.of(self.groups, self.has_folds)

    @cached_property
    def steps(self) -> Steps:
        if self.fold is not None and self.has_folds:
            return Steps.within_folds(self.score, self.fold)
        return Steps.of(self.score)

    @cached_property
    def scaled_weight(self) -> Floats | None:
        """Weights that average 1 in each arm, so that curves stay in units of customers."""
        if self.weight is None:
            return None
        arm = self.treated.view(np.uint8)
        return self.weight * (np.bincount(arm) / np.bincount(arm, self.weight))[arm]

    @cached_property
    def residual(self) -> Floats:
        return self.outcome if self.baseline is None else self.outcome - self.baseline

    @cached_property
    def curves(self) -> Curves:
        return self.sums_of(self.residual).curves()

    @cached_property
    def overall_effect(self) -> Estimate:
        return BinMeans.of(self.residual, self.treated, self.scaled_weight).uplift().at(0)

    def sums_of(self, values: Floats) -> BinSums:
        return BinSums.of_steps(self.steps, values, self.treated, self.scaled_weight)


def doubly_robust_baseline(
    control_mean: Floats, treated_mean: Floats, treated_chance: Floats | float
) -> Floats:
    """The baseline b for which (Y - b) / e, negated for control rows, is the doubly robust effect.

    `treated_chance` is the chance of the offer among these two arms, e_k / (e_k + e_0).
    """
    return (1 - treated_chance) * treated_mean + treated_chance * control_mean
