"""Carries the test's results over to an audience, whose mix of customers may differ."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate, critical_value
from uplift_core.metrics.inference import Inference
from uplift_core.metrics.policy_value import best_arm
from uplift_core.study.policies import Advice

FEWEST_ROWS = 100
FEWEST_EVENTS = 10
# Those whom only a limit keeps from an offer are much like those who get it, so more may join:
# this many times the fewest, from this best share of them.
TIMES_AS_MANY_SUITED, BEST_OF_SUITED = 5, 0.2


def reference_rows_by_offer(eval_rows: Experiment, advice: Advice, arm: Ints) -> dict[int, Ints]:
    """The rows that `arm` gives each offer. Where they are too few, the next in line join them.

    A handful of rows may hold no purchase at all, and would then look both cheap and certain.
    """
    fewest = _fewest_rows(eval_rows)
    reference_rows: dict[int, Ints] = {}
    for offer in range(1, len(eval_rows.arm_names)):
        reference_rows[offer] = np.flatnonzero(arm == offer)
        if len(reference_rows[offer]) < TIMES_AS_MANY_SUITED * fewest:
            gain, cost = advice.priority[:, offer], advice.spend[:, offer]
            worth = np.divide(gain, cost, out=np.array(gain, float), where=cost > 0)
            has_it, suits = arm == offer, best_arm(advice.priority) == offer
            alike = min(TIMES_AS_MANY_SUITED * fewest, round(BEST_OF_SUITED * suits.sum()))
            for in_line, wanted in ((suits, max(alike, fewest)), (~suits, fewest)):
                missing = max(wanted - len(reference_rows[offer]), 0)
                joining = _best(np.flatnonzero(in_line & ~has_it), worth, missing)
                reference_rows[offer] = np.union1d(reference_rows[offer], joining)
    return reference_rows


def _best(rows: Ints, worth: Floats, count: int) -> Ints:
    if count >= len(rows):
        return rows
    lowness = -worth[rows]
    bar = np.partition(lowness, count)[count]
    # Not in the file's order, which may be that of the arm or the outcome.
    tied = np.random.default_rng(0).permutation(rows[lowness == bar])
    return np.concatenate([rows[lowness < bar], tied])[:count]


def _fewest_rows(eval_rows: Experiment) -> int:
    """Enough to expect a few of the rarer outcome in the smallest arm."""
    share = np.count_nonzero(eval_rows.y) / len(eval_rows)
    rarer = min(share, 1 - share) if eval_rows.outcome.is_yes_no else share
    events = max(rarer * np.bincount(eval_rows.arm).min(), 1)
    return max(FEWEST_ROWS, round(FEWEST_EVENTS * len(eval_rows) / events))


# How much of a difference in predictions comes true, before any row is seen: anything from
# none to all of it. This matters only where the out-of-fold predictions hardly vary.
PRIOR_SLOPE, PRIOR_SLOPE_ERROR = 0.5, 0.5


@dataclass(frozen=True, eq=False)
class Projection:
    """A total. `errors` holds each test row's part in its error; `variance` is the rest."""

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

    def estimate(self, inference: Inference) -> Estimate:
        sampling = inference.mean(self.errors * len(self.errors))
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

    It is those rows' mean score, moved along their own line of score against prediction to the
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
