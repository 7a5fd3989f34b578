"""How 95% intervals are made: for rows or groups of rows, across folds, and for the best of many.

No kernel is used here, so reading a file never waits for a compile.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from uplift_core.arrays import Floats, Ints
from uplift_core.metrics.estimate import Estimate, Intervals, Moments, critical_value

# Folds share training rows, so whatever was learned in them varies up to twice as much as
# independent rows would suggest.
FOLD_INFLATION = 2**0.5


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows that were randomised together. Both corrections are Bell and McCaffrey's (2002)."""

    labels: Ints

    @cached_property
    def _members(self) -> tuple[Ints, Floats]:
        """Each row's group, counted from 0, and each group's share of the rows."""
        _, number, rows = np.unique(self.labels, return_inverse=True, return_counts=True)
        return number, rows / len(number)

    @cached_property
    def degrees_of_freedom(self) -> float:
        """One less than the groups if they are of one size, and fewer if not."""
        share = self._members[1]
        if len(share) < 2:
            return 0.0
        pull = share**2 / (1 - share)
        return float(1 / (share @ share + pull.sum() ** 2 - pull @ pull))

    def moments(self, values: Floats) -> Moments:
        """Of the groups' centred totals, scaled up for how far each pulls the mean its own way."""
        (number, share), rows = self._members, len(values)
        mean = float(values.mean(dtype=np.float64))
        totals = np.bincount(number, values - mean)
        if len(share) > 1:
            totals *= np.sqrt((1 - 1 / rows) / (1 - share))
        return Moments(rows, mean, float(totals @ totals), float(totals**2 @ totals))


@dataclass(frozen=True, eq=False)
class Inference:
    """What an interval must allow for.

    groups         None where each row is its own
    inflation      of standard errors, for what was learned in folds that share training rows
    n_comparisons  how many figures this one may have been picked from (Bonferroni)
    """

    groups: Groups | None = None
    inflation: float = 1.0
    n_comparisons: int = 1

    @classmethod
    def of(cls, groups: Ints | None, has_folds: bool) -> "Inference":
        return cls(None if groups is None else Groups(groups), FOLD_INFLATION if has_folds else 1.0)

    def take(self, rows: Ints) -> "Inference":
        return replace(self, groups=self.groups and Groups(self.groups.labels[rows]))

    def among(self, n_comparisons: int) -> "Inference":
        return replace(self, n_comparisons=n_comparisons)

    def learned(self, share: float) -> "Inference":
        """For a figure of whose variance only this share comes from what the folds learned."""
        return replace(self, inflation=math.sqrt(1 + (self.inflation**2 - 1) * min(share, 1)))

    @property
    def unlearned(self) -> "Inference":
        return self.learned(0)

    @property
    def critical_value(self) -> float:
        if self.groups is None:
            return critical_value(self.n_comparisons)
        freedom, tail = self.groups.degrees_of_freedom, 0.025 / max(self.n_comparisons, 1)
        return float(stdtrit(freedom, 1 - tail)) if freedom else math.inf

    @property
    def reach(self) -> float:
        """From a figure to either end of its interval, in standard errors."""
        return self.critical_value * self.inflation

    def moments(self, values: Floats) -> Moments:
        """`values` has one a row."""
        return Moments.of(values) if self.groups is None else self.groups.moments(values)

    def mean(self, values: Floats) -> Estimate:
        return self.interval(self.moments(values))

    def interval(self, moments: Moments) -> Estimate:
        """Of a mean, stretched toward a long tail.

        A sample that missed the rare large values has both a low mean and a low spread, so a
        symmetric interval fails on that side. The stretch is the first Cornish-Fisher term.
        """
        rows, mean, z = moments.rows, moments.mean, self.critical_value
        if z == math.inf:
            return Estimate(mean, -z, z)
        if moments.squares == 0 or rows < 2:
            return Estimate(mean, mean, mean)
        skew_of_mean = moments.cubes / moments.squares**1.5
        error = self.inflation * (moments.squares / (rows - 1) / rows) ** 0.5
        stretch = skew_of_mean * (2 * z * z + 1) / 6
        below, above = z - min(stretch, 0), z + max(stretch, 0)
        return Estimate(mean, mean - below * error, mean + above * error)

    def around(self, value: float, standard_error: float) -> Estimate:
        reach = self.reach * standard_error
        return Estimate(float(value), float(value - reach), float(value + reach))

    def picked(self, estimate: Estimate, n_comparisons: int) -> Estimate:
        """An interval made by this inference, widened for being the best of so many."""
        widening = self.among(n_comparisons).critical_value / self.critical_value
        return estimate.plus(-estimate.value).times(widening).plus(estimate.value)


INDEPENDENT_ROWS = Inference()


def wilson(rate: Floats | float, rows: Floats | int) -> Intervals:
    """Holds even with no events at all, where the usual interval has no width."""
    rate, pull = np.atleast_1d(rate), critical_value() ** 2 / rows
    middle = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Intervals(rate, np.clip(middle - reach, 0, rate), np.clip(middle + reach, rate, 1))


def newcombe(
    treated: Intervals | Estimate,
    control: Intervals | Estimate,
    inference: Inference = INDEPENDENT_ROWS,
) -> Intervals:
    """The difference of independent figures, which keeps the lopsidedness of each one's own."""
    below = np.hypot(treated.value - treated.low, control.high - control.value)
    above = np.hypot(treated.high - treated.value, control.value - control.low)
    uplift, inflation = np.atleast_1d(treated.value - control.value), inference.inflation
    return Intervals(uplift, uplift - inflation * below, uplift + inflation * above)
