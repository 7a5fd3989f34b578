"""A number with its 95% interval."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from uplift_core.arrays import Floats

# Folds share training rows, so whatever was learned in them varies up to twice as much as
# independent rows would suggest.
FOLD_INFLATION = 2**0.5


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
        """The mean of independent rows, with the interval stretched toward a long tail.

        A sample that missed the rare large values has both a low mean and a low spread, so a
        symmetric interval fails on that side. The stretch is the first Cornish-Fisher term.
        """
        rows = len(values)
        mean = float(values.mean(dtype=np.float64))
        centred = np.subtract(values, mean, dtype=np.float64)
        squares = float(np.einsum("i,i->", centred, centred))
        if squares == 0 or rows < 2:
            return cls(mean, mean, mean)
        skew_of_mean = float(np.einsum("i,i,i->", centred, centred, centred)) / squares**1.5
        error = inflation * (squares / (rows - 1) / rows) ** 0.5
        z = critical_value(choices)
        stretch = skew_of_mean * (2 * z * z + 1) / 6
        return cls(mean, mean - (z - min(stretch, 0)) * error, mean + (z + max(stretch, 0)) * error)

    @property
    def standard_error(self) -> float:
        return (self.high - self.low) / (2 * critical_value())

    def times(self, factor: float) -> "Estimate":
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.value * factor, low, high)

    def plus(self, amount: float) -> "Estimate":
        return Estimate(self.value + amount, self.low + amount, self.high + amount)
