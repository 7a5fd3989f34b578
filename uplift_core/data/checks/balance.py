"""Whether the arms hold the same kinds of customer."""

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.propensity import numeric_view
from uplift_core.randomness import sample_rows

# The chance that a sound test is asked about any of its columns.
FALSE_ALARMS = 0.001
SAMPLE_ROWS = 30_000
QUANTILES = np.linspace(0, 1, 9)[1:-1]
FEWEST_EXPECTED = 10
STRAY_ARM_ROWS = 30


class BalanceTest:
    """Compares the arms, weighted by `weights` if given, on one feature at a time.

    A sample shows differences of shape. Every row shows a slight shift, which in a very large
    test would be enough to bias the result.
    """

    def __init__(self, arm: Ints, weights: Floats | None, columns: int) -> None:
        self.arm, self.weights = arm, weights
        self.arms = int(arm.max()) + 1
        self.sample = sample_rows(len(arm), SAMPLE_ROWS)
        self.sampled_arm = arm[self.sample].astype(np.intp)
        self.sampled_weights = None if weights is None else weights[self.sample]
        self.in_arm = [np.packbits(arm == code) for code in range(self.arms)]
        self.arm_rows = np.array([np.bitwise_count(rows).sum() for rows in self.in_arm], float)
        self.threshold = FALSE_ALARMS / max(1, 2 * columns)

    def run(self, column: pd.Series) -> tuple[float, bool]:
        """The largest standardised difference, and whether the arms differ beyond chance."""
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        values = numeric_view(column)
        sampled = values[self.sample]
        bins, middle = binned(sampled, is_category)
        sums, squares = self._tally(bins, self.sampled_arm, self.sampled_weights)
        chance = _chance(sums, squares, np.bincount(bins))
        if len(self.sample) < len(values):
            chance = min(chance, self._chance_on_every_row(values, middle, is_category))
        gap = _share_gap(sums) if is_category else self._mean_gap(sampled)
        return gap, chance < self.threshold

    def _tally(self, bins: Ints, arm: Ints, weights: Floats | None) -> tuple[Floats, Floats]:
        """Sums of weights and of their squares, shaped (bins, arms)."""
        cell, size = bins.astype(np.intp) * self.arms + arm, (int(bins.max()) + 1) * self.arms
        sums = np.bincount(cell, weights, size).reshape(-1, self.arms).astype(float)
        if weights is None:
            return sums, sums
        return sums, np.bincount(cell, weights**2, size).reshape(-1, self.arms).astype(float)

    def _chance_on_every_row(self, values: Floats, middle: float, is_category: bool) -> float:
        high = values == middle if is_category else values > middle
        if self.weights is not None:
            return _chance(
                *self._tally(high.view(np.int8), self.arm, self.weights), np.bincount(high)
            )
        packed = np.packbits(high)
        above = np.array([np.bitwise_count(packed & rows).sum() for rows in self.in_arm], float)
        counts = np.array([above, self.arm_rows - above])
        return _chance(counts, counts, counts.sum(axis=1))

    def _mean_gap(self, values: Floats) -> float:
        filled = ~np.isnan(values)
        weights = filled * (1.0 if self.sampled_weights is None else self.sampled_weights)
        spread = values[filled].std(dtype=np.float64) if filled.any() else 0
        sizes = np.bincount(self.sampled_arm, weights, self.arms)
        if spread == 0 or not sizes.all():
            return 0.0
        means = np.bincount(self.sampled_arm, np.where(filled, values, 0) * weights) / sizes
        return float(np.abs(means[1:] - means[0]).max() / spread)


def group_means(group: Ints, values: Floats | Flags | Ints) -> Floats:
    """For each group, numbered from 0. An empty one's is zero."""
    return np.asarray(np.bincount(group, values) / np.bincount(group).clip(1))


def arm_gap(values: Floats, arm: Ints, weights: Floats | None = None) -> float:
    """The largest gap between an offer's mean and the control's, in standard errors."""
    weights = np.ones(len(arm)) if weights is None else weights
    sizes = np.bincount(arm, weights)
    compared = np.bincount(arm, weights > 0) >= FEWEST_EXPECTED
    centred = values - np.average(values, weights=weights)
    variance = np.average(centred**2, weights=weights)
    if not (compared[0] and compared[1:].any() and variance > 0):
        return 0.0
    means = np.bincount(arm, weights * centred)[compared] / sizes[compared]
    # The larger of two estimates: an arm's own is too small where it lacks the rare large values.
    own, shared = (np.bincount(arm, weights**2 * part) for part in (centred**2, variance))
    errors = np.maximum(own, shared)[compared] / sizes[compared] ** 2
    return float((np.abs(means[1:] - means[0]) / np.sqrt(errors[1:] + errors[0])).max())


def binned(values: Floats, is_category: bool) -> tuple[Ints, float]:
    """A bin for each value, 0 for blanks, and a value that splits the column near its middle."""
    blank = np.isnan(values)
    if blank.all():
        return np.zeros(len(values), np.intp), 0.0
    if is_category:
        bins = np.where(blank, 0, values + 1).astype(np.intp)
        return bins, float(np.bincount(bins)[1:].argmax())
    ordered = np.sort(values)[: len(values) - blank.sum()]
    # The lowest value is an edge too, or a rare "no" would share its bin with every "yes".
    edges = np.unique(ordered[[0, *(QUANTILES * len(ordered)).astype(int)]])
    bins = np.add(~blank, sum((values > edge).view(np.int8) for edge in edges), dtype=np.intp)
    median = ordered[len(ordered) // 2]
    return bins, float(median if median < ordered[-1] else ordered[0])


def _chance(sums: Floats, squares: Floats, rows: Ints | Floats) -> float:
    """Pearson's test of bins against arms, with each cell's variance scaled by its weights."""
    # A stray arm of a few rows would make every bin too small to test.
    present = sums.sum(axis=0) ** 2 > STRAY_ARM_ROWS * squares.sum(axis=0)
    if present.sum() < 2:
        return 1.0
    sums, squares = sums[:, present], squares[:, present]
    arm_rows = sums.sum(axis=0) ** 2 / squares.sum(axis=0)
    fewest = FEWEST_EXPECTED * rows.sum() / arm_rows.min()
    # Bins too small for the test are pooled, and set aside if the pool is still too small.
    small = rows < fewest
    sums, squares, rows = (
        np.concatenate([part[~small], part[small].sum(axis=0, keepdims=True)])
        for part in (sums, squares, rows)
    )
    expected = np.outer(rows / rows.sum(), sums.sum(axis=0))
    usual_weight = squares.sum(axis=0) / sums.sum(axis=0)
    weight = np.where(sums > 0, squares / np.where(sums > 0, sums, 1), usual_weight)
    tested = rows >= fewest
    statistic = ((sums - expected)[tested] ** 2 / (expected * weight)[tested]).sum()
    return chi_squared_tail(float(statistic), (int(tested.sum()) - 1) * (int(present.sum()) - 1))


def chi_squared_tail(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc  # Slow to import, and reading alone never needs it.

    return float(chdtrc(freedom, statistic)) if freedom >= 1 else 1.0


def _share_gap(sums: Floats) -> float:
    shares = sums / np.maximum(sums.sum(axis=0), 1e-12)
    overall = sums.sum(axis=1) / sums.sum()
    common = (overall >= min(0.02, overall.max())) & (overall < 1)
    gaps = np.abs(shares[common, 1:] - shares[common, :1]).max(axis=1, initial=0)
    return float((gaps / np.sqrt(overall[common] * (1 - overall[common]))).max(initial=0))
