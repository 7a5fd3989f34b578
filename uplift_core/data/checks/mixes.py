"""The few columns that together predict a target best, found by least squares alone."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats

MOST_CANDIDATES, MOST_COLUMNS = 300, 6
RIDGE = 1e-7
# A column stays if it adds this share of what the mix explains, and more than luck would.
WORTH_KEEPING, LUCK = 0.03, 8
FENCE = 3
TRIMMED_FITS, KEPT_SHARE = 6, 0.7


@dataclass(frozen=True, eq=False)
class Scaling:
    """Fills blanks, reins in wild values and standardises. Sums of ordinary values stay exact."""

    middle: Floats
    reach: Floats
    mean: Floats
    spread: Floats

    @classmethod
    def fit(cls, matrix: Floats) -> "Scaling":
        ordered, filled = np.sort(matrix, axis=0), (~np.isnan(matrix)).sum(axis=0)
        places = np.outer([0.01, 0.5, 0.99], filled).astype(int)
        low, middle, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
        reach = np.where(high > low, FENCE * (high - low), np.inf)
        tamed = cls(middle, reach, 0 * middle, 0 * middle + 1).apply(matrix)
        spread = tamed.std(axis=0)
        return cls(middle, reach, tamed.mean(axis=0), np.where(spread > 0, spread, 1))

    def apply(self, matrix: Floats, columns: list[int] | slice = slice(None)) -> Floats:
        """`matrix` holds only `columns`."""
        reach = self.reach[columns]
        tamed = np.nan_to_num(matrix - self.middle[columns]).clip(-reach, reach)
        return np.asarray((tamed - self.mean[columns]) / self.spread[columns])


@dataclass(frozen=True, eq=False)
class Regression:
    """Of one target on standardised columns, from their correlations."""

    among: Floats
    with_target: Floats
    rows: int

    def slopes(self, columns: list[int]) -> Floats:
        return np.linalg.solve(self._among(columns), self.with_target[columns])

    def best_mix(self, free: list[int]) -> list[int]:
        """The most telling first. It works backwards, since parts of a sum say little alone."""
        columns = self._shortlist(free)
        inverse, with_target = np.linalg.inv(self._among(columns)), self.with_target[columns]
        while columns:
            slopes = inverse @ with_target
            worth, explained = slopes**2 / inverse.diagonal(), slopes @ with_target
            least = int(worth.argmin())
            needed = max(WORTH_KEEPING * explained, LUCK * (1 - explained) / self.rows)
            if len(columns) <= MOST_COLUMNS and worth[least] >= needed:
                return [columns[place] for place in np.argsort(-worth)]
            kept = np.arange(len(columns)) != least
            pivot = inverse[kept, least]
            inverse = inverse[kept][:, kept] - np.outer(pivot, pivot) / inverse[least, least]
            with_target = with_target[kept]
            del columns[least]
        return []

    def _shortlist(self, free: list[int]) -> list[int]:
        """Where there are too many columns, those that do best with some one other."""
        most = max(2, min(MOST_CANDIDATES, self.rows // 5))
        if len(free) <= most:
            return list(free)
        alone = self.with_target[free]

        def in_best_pair(column: int) -> float:
            own, shared = self.with_target[column], self.among[column, free]
            added = (alone - shared * own) ** 2 / (1 + RIDGE - shared**2)
            return float(own**2 + added.max())

        return sorted(free, key=in_best_pair, reverse=True)[:most]

    def _among(self, columns: list[int]) -> Floats:
        return self.among[np.ix_(columns, columns)] + RIDGE * np.eye(len(columns))


class View:
    """Columns in one form, such as their logarithms, ready for many regressions."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, self.scaling = matrix, Scaling.fit(matrix)
        self.standard = self.scaling.apply(matrix)
        self.among = self.standard.T @ self.standard / len(matrix)

    def regression(self, target: Floats) -> Regression:
        column = target[:, None].astype(float)
        standard = Scaling.fit(column).apply(column)[:, 0]
        return Regression(self.among, standard @ self.standard / len(target), len(target))


def logarithms(matrix: Floats) -> Floats:
    """In which a ratio is a difference. A column of changes, none below -100%, becomes ratios."""
    lowest = np.fmin.reduce(matrix, axis=0)
    shifted = matrix + ((lowest < 0) & (lowest >= -1))
    return np.asarray(np.log(np.where(shifted > 0, shifted, np.nan)))


def trimmed_fit(columns: Floats, target: Floats) -> tuple[Floats, float]:
    """Slopes and an intercept from the rows that fit best, so that exceptions do not blur a sum."""
    design = np.column_stack([columns, np.ones(len(target))])
    distance = np.abs(design - np.median(design, axis=0)) / (design.std(axis=0) + RIDGE)
    kept = distance.max(axis=1) <= np.quantile(distance.max(axis=1), 0.98)
    for _ in range(TRIMMED_FITS):
        fit = np.linalg.lstsq(design[kept], target[kept])[0]
        misses = np.abs(target - design @ fit)
        kept = misses <= np.quantile(misses, KEPT_SHARE)
    return fit[:-1], float(fit[-1])
