"""A number with its 95% interval."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uplift_core.arrays import Floats

# Folds share training rows, so whatever was learned in them varies up to twice as much as
# independent rows would suggest.
FOLD_INFLATION = 2**0.5
CACHED_ROWS = 32_768


def critical_value(choices: int = 1) -> float:
    """Standard errors either side of a 95% interval that holds for the best of `choices`."""
    return NormalDist().inv_cdf(1 - 0.025 / max(choices, 1))


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, standard_error: float, choices: int = 1) -> "Estimate":
        reach = critical_value(choices) * standard_error
        return cls(float(value), float(value - reach), float(value + reach))

    @classmethod
    def of_mean(cls, values: Floats, inflation: float = 1.0, choices: int = 1) -> "Estimate":
        return Moments.of(values).estimate(inflation, choices)

    @property
    def standard_error(self) -> float:
        return (self.high - self.low) / (2 * critical_value())

    def times(self, factor: float) -> "Estimate":
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.value * factor, low, high)

    def plus(self, amount: float) -> "Estimate":
        return Estimate(self.value + amount, self.low + amount, self.high + amount)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Several estimates; NaN where one lacks the rows for it."""

    value: Floats
    low: Floats
    high: Floats

    def at(self, place: int) -> Estimate:
        return Estimate(float(self.value[place]), float(self.low[place]), float(self.high[place]))


@dataclass(frozen=True)
class Moments:
    """`squares` and `cubes` are sums about the mean. Those of separate rows merge with +."""

    rows: int
    mean: float
    squares: float
    cubes: float

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        mean, squares, cubes = float(values.mean(dtype=np.float64)), 0.0, 0.0
        for start in range(0, len(values), CACHED_ROWS):
            centred = np.subtract(values[start : start + CACHED_ROWS], mean, dtype=np.float64)
            squared = centred * centred
            squares += float(squared.sum())
            cubes += float(np.einsum("i,i->", squared, centred))
        return cls(len(values), mean, squares, cubes)

    def __add__(self, other: "Moments") -> "Moments":
        rows = self.rows + other.rows
        mean = self.mean + (other.mean - self.mean) * other.rows / rows
        squares = cubes = 0.0
        for part in (self, other):
            shift = part.mean - mean
            squares += part.squares + part.rows * shift**2
            cubes += part.cubes + 3 * shift * part.squares + part.rows * shift**3
        return Moments(rows, mean, squares, cubes)

    @property
    def variance(self) -> float:
        return self.squares / self.rows

    def estimate(self, inflation: float = 1.0, choices: int = 1) -> Estimate:
        """The mean of independent rows, with the interval stretched toward a long tail.

        A sample that missed the rare large values has both a low mean and a low spread, so a
        symmetric interval fails on that side. The stretch is the first Cornish-Fisher term.
        """
        rows, mean = self.rows, self.mean
        if self.squares == 0 or rows < 2:
            return Estimate(mean, mean, mean)
        skew_of_mean = self.cubes / self.squares**1.5
        error = inflation * (self.squares / (rows - 1) / rows) ** 0.5
        z = critical_value(choices)
        stretch = skew_of_mean * (2 * z * z + 1) / 6
        below, above = z - min(stretch, 0), z + max(stretch, 0)
        return Estimate(mean, mean - below * error, mean + above * error)
