"""The split of some rows across which uplift differs most, if that is more than luck."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, comb

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.study.segments.bands import REST, Bands

NUMBER_BANDS, CATEGORY_BANDS = 20, 60
LONGEST_SET = 4
MIN_ARM_ROWS = 25
# The chance that rows with one uplift throughout are split all the same.
FALSE_SPLIT = 0.05
# Neighbouring cuts give nearly the same test, so a number's cuts count as no more than this many.
LOOKS_AT_A_NUMBER = 8
ROWS, WEIGHT, TOTAL, WEIGHT_SQUARES, SQUARES = range(5)


@dataclass(frozen=True, eq=False)
class SplitEvidence:
    """band      (rows, features)
    residual  the outcome less its prediction averaged over the arms
    weight    one over the chance of the row's arm
    """

    bands: list[Bands]
    band: Ints
    arm: Ints
    arms: int
    residual: Floats
    weight: Floats


@dataclass(frozen=True)
class Split:
    feature: int
    first_bands: list[int]
    strength: float


def best_split(evidence: SplitEvidence, rows: Ints, min_rows: float) -> Split | None:
    sums = _sums_by_band(evidence, rows)
    tries = [
        (feature, order, looks)
        for feature, bands in enumerate(evidence.bands)
        for order, looks in _orders(bands, sums[feature])
    ]
    if not tries:
        return None
    feature, order, looks = (np.array(part) for part in zip(*tries, strict=True))
    running = sums[feature[:, None], order].cumsum(axis=1)
    which, end = np.nonzero(looks)
    first, looks = running[which, end], looks[which, end]
    statistic = _interaction(first, running[0, -1] - first, min_rows)
    best = int((statistic - 2 * np.log(looks)).argmax())
    luck = chdtrc(evidence.arms - 1, statistic[best]) * looks[best] * len(evidence.bands)
    if luck > FALSE_SPLIT:
        return None
    first_bands = order[which[best], : end[best] + 1].tolist()
    return Split(int(feature[which[best]]), first_bands, float(statistic[best]))


def _sums_by_band(evidence: SplitEvidence, rows: Ints) -> Floats:
    """(features, bands, arms, 5), of residuals centred within each arm."""
    arm, weight, residual = evidence.arm[rows], evidence.weight[rows], evidence.residual[rows]
    mass = np.bincount(arm, weight, evidence.arms).clip(1e-9)
    centred = residual - (np.bincount(arm, weight * residual, evidence.arms) / mass)[arm]
    sums = np.zeros((len(evidence.bands), max(map(len, evidence.bands)), evidence.arms, 5))
    _add_up(evidence.band, rows, arm, weight, weight * centred, sums)
    return sums


@kernel
def _add_up(band: Ints, rows: Ints, arm: Ints, weight: Floats, value: Floats, sums: Floats) -> None:
    for place in range(len(rows)):
        row, k, w, v = rows[place], arm[place], weight[place], value[place]
        for feature in range(band.shape[1]):
            b = band[row, feature]
            sums[feature, b, k, ROWS] += 1
            sums[feature, b, k, WEIGHT] += w
            sums[feature, b, k, TOTAL] += v
            sums[feature, b, k, WEIGHT_SQUARES] += w * w
            sums[feature, b, k, SQUARES] += v * v


def _orders(bands: Bands, sums: Floats) -> list[tuple[Ints, Floats]]:
    """Orders of the bands, of which some first part may be split off.

    With each goes, for every such part, how many like it are looked at; 0 forbids it.
    """
    if bands.is_category:
        return _category_orders(sums)
    width, cuts = len(sums), len(bands.cuts)
    blanks_low, place = np.arange(width), np.arange(width)
    if not sums[REST, :, ROWS].any():
        return [(blanks_low, (place <= cuts) * float(min(max(cuts, 1), LOOKS_AT_A_NUMBER)))]
    looks = min(cuts, LOOKS_AT_A_NUMBER) + 2.0
    return [
        (blanks_low, (place <= cuts) * looks),
        (np.roll(blanks_low, -1), (place < cuts) * looks),
    ]


def _category_orders(sums: Floats) -> list[tuple[Ints, Floats]]:
    """The levels from the most to the least responsive to each offer, and the reverse."""
    rows = sums[:, :, ROWS].sum(axis=1)
    is_level = (rows > 0) & (np.arange(len(sums)) != REST)
    means = sums[:, :, TOTAL] / sums[:, :, WEIGHT].clip(1e-9)
    standing = (means[:, 1:] - means[:, :1]) * np.sqrt(rows)[:, None]
    size = np.arange(1, len(sums) + 1)
    looks = np.where(size <= LONGEST_SET, comb(is_level.sum(), size).cumsum(), 0)
    looks[size > is_level.sum()] = 0
    return [
        (np.argsort(np.where(is_level, direction * by_level, np.inf), kind="stable"), looks)
        for by_level in (standing.T if is_level.any() else ())
        for direction in (1, -1)
    ]


def _interaction(first: Floats, second: Floats, min_rows: float) -> Floats:
    """For each split, a chi-squared of whether the gap between its sides differs by arm."""
    sides = np.stack([first, second])
    rows, weight = sides[..., ROWS], sides[..., WEIGHT].clip(1e-9)
    gap = np.subtract(*(sides[..., TOTAL] / weight))
    spread = sides[..., SQUARES].sum(axis=0) / sides[..., WEIGHT_SQUARES].sum(axis=0).clip(1e-9)
    # A side's own spread guards against one huge order; the arm's, against a side with no buyers.
    own = (sides[..., SQUARES] / weight**2).sum(axis=0)
    pooled = spread * (sides[..., WEIGHT_SQUARES] / weight**2).sum(axis=0)
    precision = 1 / np.maximum(own, pooled).clip(1e-30)
    common = np.average(gap, axis=1, weights=precision)
    statistic = (precision * (gap - common[:, None]) ** 2).sum(axis=1)
    large_enough = (rows.min(axis=2) >= MIN_ARM_ROWS) & (rows.sum(axis=2) >= min_rows)
    return np.where(large_enough.all(axis=0), statistic, 0)
