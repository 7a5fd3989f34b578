"""The difference between those contacted and those held out, from running sums."""

from dataclasses import dataclass
from math import comb

import numpy as np

from uplift_core.arrays import Floats, Ints

POWERS = 5


def power_sums(values: Floats, group: Ints, groups: int) -> Floats:
    """(groups, POWERS): the count, the sum, and so on to the sum of fourth powers."""
    return np.column_stack([np.bincount(group, values**power, groups) for power in range(POWERS)])


@dataclass(frozen=True, eq=False)
class Group:
    """`sums` is a row of `power_sums`."""

    sums: Floats

    @property
    def size(self) -> int:
        return int(self.sums[0])

    @property
    def mean(self) -> float:
        return float(self.sums[1] / self.size)

    def deviations(self, power: int) -> float:
        """The sum of that power of the distances from the mean."""
        terms = (
            comb(power, k) * self.sums[k] * (-self.mean) ** (power - k) for k in range(power + 1)
        )
        return max(float(sum(terms)), 0.0)

    def variance_of_mean(self, rare_event: float) -> float:
        """As if it held one more rare event: a small group may by luck have seen none."""
        return (self.deviations(2) + rare_event) / (self.size * max(self.size - 1, 1))


def rare_event(groups: list[Group]) -> float:
    """The squared size of the kind of event that makes the outcome vary, such as a purchase."""
    squares = sum(group.deviations(2) for group in groups)
    if squares <= 1e-12 * sum(group.sums[2] for group in groups):
        return 0.0
    return sum(group.deviations(4) for group in groups) / squares


def total_effect(pairs: list[tuple[Group, Group]], event: float) -> tuple[float, float]:
    """Over pairs of (contacted, compared with), and its variance. Pairs may share the latter."""
    total = variance = 0.0
    standing_for: dict[Group, int] = {}
    for contacted, others in pairs:
        total += contacted.size * (contacted.mean - others.mean)
        variance += contacted.size**2 * contacted.variance_of_mean(event)
        standing_for[others] = standing_for.get(others, 0) + contacted.size
    variance += sum(n**2 * others.variance_of_mean(event) for others, n in standing_for.items())
    return total, variance
