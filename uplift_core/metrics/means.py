"""Each arm's mean outcome in bins of rows, and their difference. Rows count as independent."""

from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.metrics.estimate import Intervals, critical_value
from uplift_core.metrics.inference import INDEPENDENT_ROWS, Inference, newcombe, wilson
from uplift_core.outcome import is_yes_no


@dataclass(frozen=True, eq=False)
class BinMeans:
    """`sums` is (bins, 2 arms, 6): rows, then the sums of w, wd, ww, wwd and wwdd.

    d is the outcome less `centre`, which keeps the squares exact for outcomes far from zero.
    """

    sums: Floats
    centre: float
    yes_no: bool
    large_deviation: float

    @classmethod
    def of(
        cls, outcome: Floats, treated: Flags, weight: Floats | None, row_bin: Ints | None = None
    ) -> "BinMeans":
        bins = 1 if row_bin is None else int(row_bin.max()) + 1
        sums = np.zeros((bins, 2, 6))
        yes_no = is_yes_no(outcome)
        centre = 0.0 if yes_no else float(outcome.mean())
        large = _add_up(outcome, centre, treated.view(np.uint8), weight, row_bin, sums)
        return cls(sums, centre, yes_no, large)

    def cumulative(self) -> "BinMeans":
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
            return wilson(mean, effective_rows)
        # A small bin that happened to miss every large order would otherwise look certain.
        variance = scatter / weight**2 + (self.large_deviation / effective_rows) ** 2
        reach = critical_value() * np.sqrt(variance)
        mean = mean + self.centre
        return Intervals(mean, mean - reach, mean + reach)

    def uplift(self, inference: Inference = INDEPENDENT_ROWS) -> Intervals:
        return newcombe(self.mean(1), self.mean(0), inference)


@kernel
def _add_up(
    outcome: Floats,
    centre: float,
    arm: Ints,
    weight: Floats | None,
    row_bin: Ints | None,
    sums: Floats,
) -> float:
    """Returns the size of a large deviation: for sparse revenue, about one large order."""
    absolute = squares = 0.0
    for row in range(len(outcome)):
        row_weight = 1.0 if weight is None else weight[row]
        deviation = outcome[row] - centre
        weighted = row_weight * deviation
        cell = sums[0 if row_bin is None else row_bin[row], arm[row]]
        cell[0] += 1
        cell[1] += row_weight
        cell[2] += weighted
        cell[3] += row_weight * row_weight
        cell[4] += row_weight * weighted
        cell[5] += weighted * weighted
        absolute += abs(deviation)
        squares += deviation * deviation
    return 2 * squares / absolute if absolute > 0 else 0.0
