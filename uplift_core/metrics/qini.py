"""The Qini value with its interval, and whether one model's beats another's."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import comb

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import Inference
from uplift_core.metrics.ranking import Ranking


@dataclass(frozen=True)
class QiniResult:
    """One model among several. Both intervals allow for having picked among them."""

    name: str
    qini: Estimate
    against_best: Estimate
    is_best: bool

    @property
    def beats_random(self) -> bool:
        return self.qini.low > 0

    @property
    def tied_with_best(self) -> bool:
        return self.against_best.high >= 0


def qini_value(ranking: Ranking) -> Estimate:
    """The Qini curve's mean height above random, in units of the outcome."""
    return _estimate(_value(ranking), _influence(ranking), ranking.inference)


def compare_rankings(rankings: Mapping[str, Ranking]) -> list[QiniResult]:
    """A standing for each ranking of the same rows, in the order given."""
    values = {name: _value(ranking) for name, ranking in rankings.items()}
    best_name = max(values, key=values.__getitem__)
    best = rankings[best_name]
    best_influence = _influence(best)
    standings = []
    for name, ranking in rankings.items():
        # Any model might have come first, so every pair counts as a comparison made.
        paired = _paired(ranking, best).among(comb(len(rankings), 2))
        influence = best_influence if name == best_name else _influence(ranking)
        qini = _estimate(values[name], influence, ranking.inference.among(len(rankings)))
        lead = values[name] - values[best_name]
        against_best = _estimate(lead, influence - best_influence, paired)
        standings.append(QiniResult(name, qini, against_best, name == best_name))
    return standings


def _value(ranking: Ranking) -> float:
    return ranking.curves.area_over_random("qini")


def _estimate(value: float, influence: Floats, inference: Inference) -> Estimate:
    noise = inference.mean(influence).times(len(influence))
    return Estimate(value, value + noise.low - noise.value, value + noise.high - noise.value)


def _influence(ranking: Ranking) -> Floats:
    """How far the Qini value moves when each row is counted a little more, up to a constant."""
    curves, steps = ranking.curves, ranking.steps
    sums = ranking.sums_of(ranking.residual)
    control, treated = sums.weight.cumsum(axis=0).T
    # Steps before both arms have appeared lie on one straight line, so they act as one step.
    first = int(np.argmax((control > 0) & (treated > 0)))
    if first == len(control) - 1:
        return np.zeros(len(ranking))
    control_mean = sums.outcome[:, 0].cumsum()[first:] / control[first:]
    arm_ratio = treated[first:] / control[first:]
    width = np.diff(curves.share[first + 1 :], prepend=0)
    height = np.append(0, curves.qini[first + 1 :])

    def to_rows(values: Floats) -> Floats:
        return steps.to_rows(np.pad(values, (first, 0), mode="edge"))

    def from_here_on(values: Floats) -> Floats:
        return to_rows(values[::-1].cumsum()[::-1])

    # A row moves the height of every point from its own step on, and widens its own step.
    part_in_area = (width + np.append(width[1:], 0)) / 2
    part_in_area[-1] -= 0.5  # The random line ends at the last point.
    outcome = ranking.residual
    if_treated = outcome * from_here_on(part_in_area) - from_here_on(part_in_area * control_mean)
    control_part = part_in_area * arm_ratio
    if_control = from_here_on(control_part * control_mean) - outcome * from_here_on(control_part)
    widening = to_rows((height[1:] + height[:-1]) / 2 - curves.area("qini")) / len(ranking)
    influence = np.where(ranking.treated, if_treated, if_control) + widening
    return influence if ranking.scaled_weight is None else influence * ranking.scaled_weight


def _paired(first: Ranking, second: Ranking) -> Inference:
    if not np.array_equal(first.treated, second.treated):
        raise ValueError("rankings can be paired only on the same rows, in the same order")
    return first.inference if first.has_folds else second.inference
