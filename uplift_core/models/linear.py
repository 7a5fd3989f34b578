"""Features as a dense matrix without blanks, and linear models on it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.models.boosting import BinnedTable, Target
from uplift_core.parallel import row_blocks
from uplift_core.randomness import random_stream

MAX_LEVEL_COLUMNS = 30
SUMMARY_ROWS = 20_000
MAX_FIT_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class Design:
    """Standardised numbers, then a flag for each blank-prone feature, then one for each level."""

    numeric: Ints
    limits: Floats  # (2, numeric)
    centre: Floats
    spread: Floats
    with_blanks: Ints
    level_features: Ints
    level_codes: Floats

    @classmethod
    def fit(cls, x: Floats, categorical: Flags, clip: bool = True) -> "Design":
        """`clip` keeps one wild value from steering a line or a distance."""
        seen = x[:: max(1, len(x) // SUMMARY_ROWS)]
        blank = np.isnan(seen)
        numeric = np.flatnonzero(~categorical & ~blank.all(axis=0))
        values = seen[:, numeric].astype(np.float64)
        limits = np.repeat([[-np.inf], [np.inf]], len(numeric), axis=1)
        if clip and len(numeric):
            inner = np.nanquantile(values, [0.001, 0.999], axis=0)
            limits = np.where(inner[0] < inner[1], inner, limits)
        values = values.clip(*limits)
        spread = np.nanstd(values, axis=0)
        levels = [
            (feature, code)
            for feature in np.flatnonzero(categorical)
            for code in np.unique(seen[seen[:, feature] < MAX_LEVEL_COLUMNS, feature])
        ]
        features, codes = np.reshape(levels, (-1, 2)).T
        centre, with_blanks = np.nanmean(values, axis=0), np.flatnonzero(blank.any(axis=0))
        spread[spread == 0] = 1
        return cls(numeric, limits, centre, spread, with_blanks, features.astype(int), codes)

    @property
    def width(self) -> int:
        return len(self.numeric) + len(self.with_blanks) + len(self.level_codes)

    def transform(self, x: Floats) -> Floats:
        numbers = (x[:, self.numeric].clip(*self.limits) - self.centre) / self.spread
        numbers[np.isnan(numbers)] = 0
        flags = np.isnan(x[:, self.with_blanks]), x[:, self.level_features] == self.level_codes
        return np.hstack([numbers, *flags])


@dataclass(frozen=True, eq=False)
class Linear:
    design: Design
    slopes: Floats
    intercept: float
    logistic: bool

    @classmethod
    def fit(cls, design: Design, table: BinnedTable, target: Target, logistic: bool) -> "Linear":
        """Ridge, with a penalty that weighs as much as a few rows for each column."""
        if (step := 1 + len(target.rows) * design.width // MAX_FIT_CELLS) > 1:
            # Not every nth row: where the arms take turns, that would be one arm's.
            kept = table.splitter(target).one_in(step, random_stream("linear rows"))
            target = target.part(kept) if kept.any() else target
        y, weight = target.values, target.weight
        if y.min() == y.max() or design.width == 0:
            return cls(design, np.zeros(design.width), float(np.average(y, weights=weight)), False)
        penalty = 5.0 + 2 * design.width
        model = (
            LogisticRegression(C=5 / penalty, solver="newton-cholesky")
            if logistic
            else Ridge(alpha=penalty / 5)
        )
        model.fit(design.transform(table.x[target.rows]), y, sample_weight=weight)
        return cls(design, model.coef_.ravel(), float(np.ravel(model.intercept_)[0]), logistic)

    def raw(self, x: Floats) -> Floats:
        scores = np.empty(len(x))
        for rows in row_blocks(len(x), 8_192):
            scores[rows] = self.design.transform(x[rows]) @ self.slopes + self.intercept
        return scores

    def predict(self, x: Floats) -> Floats:
        return np.asarray(expit(self.raw(x))) if self.logistic else self.raw(x)
