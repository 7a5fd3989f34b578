"""The plain A/B result."""

import math

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.data.summary import ArmResult
from uplift_core.metrics.estimate import Estimate, critical_value


def arm_results(
    arm_names: tuple[str, ...], arm: Ints, outcome: Floats, yes_no: bool, propensity: Floats | None
) -> tuple[ArmResult, ...]:
    """`propensity` is None for a plain random split."""
    results: list[ArmResult] = []
    weighted: list[Estimate] = []
    for code, name in enumerate(arm_names):
        rows = np.flatnonzero(arm == code)
        values = outcome.take(rows)
        events = int(np.count_nonzero(values))
        mean = _wilson(events, len(values)) if yes_no else Estimate.of_mean(values)
        if propensity is not None:
            weighted.append(_weighted_mean(values, 1 / propensity[rows]))
        difference = _minus(mean, results[0].mean) if code else None
        adjusted = _minus(weighted[-1], weighted[0]) if code and weighted else None
        total = float(values.sum())
        results.append(ArmResult(name, len(values), events, total, mean, difference, adjusted))
    return tuple(results)


def _wilson(events: int, rows: int) -> Estimate:
    """Holds even with no events at all, where the usual interval has no width."""
    z = critical_value()
    centre = (events + z * z / 2) / (rows + z * z)
    reach = z * math.sqrt(events * (rows - events) / rows + z * z / 4) / (rows + z * z)
    rate = events / rows
    return Estimate(rate, min(rate, max(0, centre - reach)), max(rate, min(1, centre + reach)))


def _weighted_mean(values: Floats, weights: Floats) -> Estimate:
    mean = np.average(values, weights=weights)
    return Estimate.of_mean(mean + (values - mean) * weights / weights.mean())


def _minus(offer: Estimate, control: Estimate) -> Estimate:
    """Newcombe's interval, which keeps the lopsidedness of the two that it is made from."""
    value = offer.value - control.value
    below = math.hypot(offer.value - offer.low, control.high - control.value)
    above = math.hypot(offer.high - offer.value, control.value - control.low)
    return Estimate(value, value - below, value + above)
