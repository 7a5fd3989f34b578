"""Each arm's mean outcome in groups of rows, and their difference, with 95% intervals."""

from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.metrics.estimate import Estimate, critical_value
from uplift_core.outcome import is_yes_no


@dataclass(frozen=True, eq=False)
class Intervals:
    """One estimate a group; NaN where the group lacks the rows for it."""

    value: Floats
    low: Floats
    high: Floats

    def at(self, group: int) -> Estimate:
        return Estimate(float(self.value[group]), float(self.low[group]), float(self.high[group]))


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """`sums` is (groups, 2 arms, 6): rows, then the sums of w, wd, ww, wwd and wwdd.

    d is the outcome less `centre`, which keeps the squares exact for outcomes far from zero.
    """

    sums: Floats
    centre: float
    yes_no: bool
    large_deviation: float

    @classmethod
    def of(
        cls, outcome: Floats, treated: Flags, weight: Floats | None, group: Ints | None = None
    ) -> "GroupMeans":
        groups = 1 if group is None else int(group.max()) + 1
        sums = np.zeros((groups, 2, 6))
        yes_no = is_yes_no(outcome)
        centre = 0.0 if yes_no else float(outcome.mean())
        large = _add_up(outcome, centre, treated.view(np.uint8), weight, group, sums)
        return cls(sums, centre, yes_no, large)

    def cumulative(self) -> "GroupMeans":
        return replace(self, sums=self.sums.cumsum(axis=0))

    def rows(self, arm: int) -> Ints:
        return self.sums[:, arm, 0].astype(np.int64)

    def weight(self, arm: int) -> Floats:
        return self.sums[:, arm, 1]

    def mean(self, arm: int) -> Intervals:
        _, weight, total, squared_weight, cross, squares = self.sums[:, arm].T
        weight = np.where(weight > 0, weight, np.nan)
        mean = total / weight
        effective_rows = weight**2 / squared_weight
        scatter = np.maximum(squares - 2 * mean * cross + mean**2 * squared_weight, 0)
        if self.yes_no:
            # As many equal rows as would give the rate this variance.
            varies = (scatter > 0) & (mean > 0) & (mean < 1)
            np.divide(mean * (1 - mean) * weight**2, scatter, out=effective_rows, where=varies)
            return _wilson(mean, effective_rows)
        # A small group that happened to miss every large order would otherwise look certain.
        variance = scatter / weight**2 + (self.large_deviation / effective_rows) ** 2
        reach = critical_value() * np.sqrt(variance)
        mean = mean + self.centre
        return Intervals(mean, mean - reach, mean + reach)

    def uplift(self, inflation: float = 1.0) -> Intervals:
        """Newcombe's interval, which keeps the lopsidedness of each arm's own."""
        control, treated = self.mean(0), self.mean(1)
        below = np.hypot(treated.value - treated.low, control.high - control.value)
        above = np.hypot(treated.high - treated.value, control.value - control.low)
        uplift = treated.value - control.value
        return Intervals(uplift, uplift - inflation * below, uplift + inflation * above)


def _wilson(rate: Floats, rows: Floats) -> Intervals:
    pull = critical_value() ** 2 / rows
    middle = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Intervals(rate, np.clip(middle - reach, 0, rate), np.clip(middle + reach, rate, 1))


@kernel
def _add_up(
    outcome: Floats,
    centre: float,
    arm: Ints,
    weight: Floats | None,
    group: Ints | None,
    sums: Floats,
) -> float:
    """Returns the size of a large deviation: for sparse revenue, about one large order."""
    absolute = squares = 0.0
    for row in range(len(outcome)):
        row_weight = 1.0 if weight is None else weight[row]
        deviation = outcome[row] - centre
        weighted = row_weight * deviation
        cell = sums[0 if group is None else group[row], arm[row]]
        cell[0] += 1
        cell[1] += row_weight
        cell[2] += weighted
        cell[3] += row_weight * row_weight
        cell[4] += row_weight * weighted
        cell[5] += weighted * weighted
        absolute += abs(deviation)
        squares += deviation * deviation
    return 2 * squares / absolute if absolute > 0 else 0.0


BinMeans = GroupMeans
