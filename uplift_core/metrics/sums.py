"""The curves' formulas, from four sums per bin. Sums of separate partitions simply add."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.errors import InputError
from uplift_core.metrics.steps import Steps

CURVE_NAMES = ("qini", "gain", "lift")


@dataclass(frozen=True, eq=False)
class Curves:
    """Heights at the origin and at the end of each bin."""

    share: Floats
    qini: Floats
    gain: Floats
    lift: Floats

    def height(self, name: str) -> Floats:
        return {"qini": self.qini, "gain": self.gain, "lift": self.lift}[name]

    def end(self, name: str) -> float:
        return float(self.height(name)[-1])

    def area(self, name: str) -> float:
        return _trapezoids(self.share, self.height(name))

    def random_area(self, name: str) -> float:
        return self.end(name) if name == "lift" else self.end(name) / 2

    def area_over_random(self, name: str) -> float:
        return self.area(name) - self.random_area(name)


@dataclass(frozen=True, eq=False)
class BinSums:
    """Weighted sums for bins of rows, best bin first. Both are (bins, 2): control, treated."""

    weight: Floats
    outcome: Floats

    @classmethod
    def of_steps(
        cls, steps: Steps, outcome: Floats, treated: Flags, weight: Floats | None
    ) -> "BinSums":
        sums = cls(np.zeros((len(steps.ends), 2)), np.zeros((len(steps.ends), 2)))
        order = steps.order
        _add_up_steps(
            steps.ends,
            outcome.take(order),
            treated.take(order).view(np.uint8),
            None if weight is None else weight.take(order),
            sums.weight,
            sums.outcome,
        )
        return sums

    @classmethod
    def of_bins(
        cls, row_bin: Ints, bins: int, outcome: Floats, treated: Flags, weight: Floats | None = None
    ) -> "BinSums":
        """For one partition's rows, binned on edges that all partitions share."""
        cell = 2 * row_bin.astype(np.intp) + treated
        weight = np.ones(len(cell)) if weight is None else weight
        return cls(
            np.bincount(cell, weight, 2 * bins).astype(float).reshape(bins, 2),
            np.bincount(cell, weight * outcome, 2 * bins).astype(float).reshape(bins, 2),
        )

    def __add__(self, other: "BinSums") -> "BinSums":
        return BinSums(self.weight + other.weight, self.outcome + other.outcome)

    def curves(self) -> Curves:
        share, qini, gain, lift = np.zeros((4, len(self.weight) + 1))
        first = _fill_heights(self.weight, self.outcome, share, qini, gain, lift)
        if first == len(share):
            raise InputError("A curve needs both treated and control rows, and one arm has none.")
        share /= share[-1]
        # Until both arms have appeared nothing can be measured, so draw a line from the origin.
        along = share[1:first] / share[first]
        qini[1:first] = along * qini[first]
        gain[1:first] = along * gain[first]
        lift[:first] = lift[first]
        return Curves(share, qini, gain, lift)


@kernel
def _add_up_steps(
    ends: Ints,
    outcome: Floats,
    arm: Ints,
    weight: Floats | None,
    weight_sums: Floats,
    outcome_sums: Floats,
) -> None:
    step = 0
    for place in range(len(outcome)):
        step += place == ends[step]
        row_weight = 1.0 if weight is None else weight[place]
        weight_sums[step, arm[place]] += row_weight
        outcome_sums[step, arm[place]] += row_weight * outcome[place]


@kernel
def _fill_heights(
    weight: Floats, outcome: Floats, rows: Floats, qini: Floats, gain: Floats, lift: Floats
) -> int:
    """Returns the first point at which both arms have rows."""
    control = treated = control_outcome = treated_outcome = 0.0
    first = 1
    for index in range(len(weight)):
        control += weight[index, 0]
        treated += weight[index, 1]
        control_outcome += outcome[index, 0]
        treated_outcome += outcome[index, 1]
        point = index + 1
        rows[point] = control + treated
        if control == 0 or treated == 0:
            first = point + 1
            continue
        lift[point] = treated_outcome / treated - control_outcome / control
        qini[point] = lift[point] * treated
        gain[point] = lift[point] * rows[point]
    return first


@kernel
def _trapezoids(share: Floats, height: Floats) -> float:
    total = 0.0
    for point in range(1, len(share)):
        total += (share[point] - share[point - 1]) * (height[point] + height[point - 1])
    return total / 2
