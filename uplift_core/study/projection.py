"""Carries held-out results over to an audience, whose mix of customers may differ."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.metrics.estimate import Estimate, critical_value

# How much of a difference in predictions comes true, before any held-out row is seen: anything
# from none to all of it. This matters only where the held-out predictions hardly vary.
PRIOR_SLOPE, PRIOR_SLOPE_ERROR = 0.5, 0.5


@dataclass(frozen=True, eq=False)
class Projection:
    """A total. `errors` holds each held-out row's part in its error; `variance` is the rest."""

    value: float
    errors: Floats
    variance: float = 0.0

    @classmethod
    def of_nobody(cls, rows: int) -> "Projection":
        return cls(0.0, np.zeros(rows))

    def __add__(self, other: "Projection") -> "Projection":
        errors = self.errors + other.errors
        return Projection(self.value + other.value, errors, self.variance + other.variance)

    def __sub__(self, other: "Projection") -> "Projection":
        return self + Projection(-other.value, -other.errors, other.variance)

    def estimate(self, inflation: float, choices: int = 1) -> Estimate:
        sampling = Estimate.of_mean(self.errors * len(self.errors), inflation, choices)
        rest = critical_value() * self.variance**0.5
        below, above = np.hypot([sampling.low, sampling.high], rest).tolist()
        return Estimate(self.value, self.value - below, self.value + above)


def project(
    scores: Floats,
    predicted: Floats,
    reference_rows: Ints,
    customers: float,
    predicted_total: float,
) -> Projection:
    """The total for `customers` of an audience, from the test's `reference_rows` like them.

    It is the peers' mean score, moved along their own line of score against prediction to the
    audience's mean prediction. So a model is believed as far as it came true, and no further.
    """
    errors = np.zeros(len(scores))
    if not customers:
        return Projection(0.0, errors)
    x, y = predicted[reference_rows].astype(float), scores[reference_rows]
    shift = predicted_total - customers * x.mean()
    mean, x, y = y.mean(), x - x.mean(), y - y.mean()
    slope, slope_variance = _slope(x, y)
    errors[reference_rows] = customers / len(reference_rows) * (y - slope * x)
    return Projection(float(customers * mean + slope * shift), errors, slope_variance * shift**2)


def _slope(x: Floats, y: Floats) -> tuple[float, float]:
    """Of centred values, with its variance."""
    squares, prior = float(x @ x), PRIOR_SLOPE_ERROR**2
    if squares == 0:
        return PRIOR_SLOPE, prior
    slope = float(x @ y) / squares
    variance = float(((x * (y - slope * x)) ** 2).sum()) / squares**2
    trust = prior / (prior + variance)
    return PRIOR_SLOPE + trust * (slope - PRIOR_SLOPE), trust * variance
