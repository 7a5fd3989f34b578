"""The plain A/B result."""

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.data.summary import ArmResult
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import INDEPENDENT_ROWS, newcombe, wilson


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
        size = len(rows)
        mean = wilson(events / size, size).at(0) if yes_no else INDEPENDENT_ROWS.mean(values)
        if propensity is not None:
            weighted.append(_weighted_mean(values, 1 / propensity[rows]))
        difference = newcombe(mean, results[0].mean).at(0) if code else None
        adjusted = newcombe(weighted[-1], weighted[0]).at(0) if code and weighted else None
        total = float(values.sum())
        results.append(ArmResult(name, size, events, total, mean, difference, adjusted))
    return tuple(results)


def _weighted_mean(values: Floats, weights: Floats) -> Estimate:
    mean = np.average(values, weights=weights)
    return INDEPENDENT_ROWS.mean(mean + (values - mean) * weights / weights.mean())
