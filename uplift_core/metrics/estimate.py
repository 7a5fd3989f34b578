"""A number with its 95% interval, and the sums behind one. `inference` makes them."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uplift_core.arrays import Floats

CACHED_ROWS = 32_768


def critical_value(n_comparisons: int = 1) -> float:
    """Standard errors either side of a 95% interval that holds for the best of so many."""
    return NormalDist().inv_cdf(1 - 0.025 / max(n_comparisons, 1))


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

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
