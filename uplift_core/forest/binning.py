"""Turns each feature into one byte, once, so that trees count instead of sort."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import inner_kernel, kernel, row_blocks, thread_map

BLANK = 0
MAX_BINS = 256
SAMPLE_ROWS = 32_768
GRID = 8_192
CACHED_ROWS = 4_096


@dataclass(frozen=True, eq=False)
class Binning:
    """edges: (features, max_bins) float32, padded with inf.

    A value's bin is one more than the number of edges below it. Categories must be coded
    0, 1, ... from the most frequent, because those that do not fit share the last bin.
    """

    edges: Floats
    categorical: Flags

    @classmethod
    def fit(cls, x: Floats, categorical: Flags, max_bins: int = MAX_BINS) -> "Binning":
        edges = np.full((x.shape[1], max_bins), np.inf, np.float32)
        rows = np.sort(np.random.default_rng(0).integers(len(x), size=SAMPLE_ROWS))
        for feature, column in enumerate(x.T):
            found: Floats
            if categorical[feature]:
                levels = int(np.fmax.reduce(column, initial=0)) + 1
                found = np.arange(min(levels, max_bins - 1) - 1.0)
            else:
                found = _edges(column[rows] if len(x) > SAMPLE_ROWS else column, max_bins - 1)
            edges[feature, : len(found)] = found
        return cls(edges, categorical)

    @property
    def bin_counts(self) -> Ints:
        """Bins in use for each feature, the blank one included."""
        return np.isfinite(self.edges).sum(axis=1) + 2

    def transform(self, x: Floats, n_jobs: int | None = None) -> Ints:
        """(rows, features) float32 to uint8, with each row's bins side by side in memory."""
        columns = np.asfortranarray(x, dtype=np.float32).T
        bins = np.empty(x.shape, np.uint8)
        grids = _make_grids(self.edges)
        thread_map(
            lambda rows: _bin_rows(columns, self.edges, grids, rows.start, rows.stop, bins),
            row_blocks(len(x)),
            n_jobs,
        )
        return bins


def _edges(column: Floats, value_bins: int) -> Floats:
    """Cuts between distinct values, leaving about the same number of rows in each bin."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    last_in_bin = np.arange(len(values) - 1)
    if len(values) > value_bins:
        # Capped, so that a nearly constant feature does not spend its bins on that one value.
        mass = np.minimum(counts, counts.sum() / value_bins).cumsum()
        targets = mass[-1] * np.arange(1, value_bins) / value_bins
        last_in_bin = np.unique(np.searchsorted(mass, targets).clip(max=len(values) - 2))
    below, above = values[last_in_bin], values[last_in_bin + 1]
    middle = below / 2 + above / 2
    return np.where(middle < above, middle, below)


@inner_kernel
def _grid_cell(value: float, origin: float, density: float) -> np.uint32:
    return np.uint32(min(max((value - origin) * density, 0.0), GRID - 1.0))


@kernel
def _make_grids(edges: Floats) -> tuple[Floats, Ints]:
    """An even grid over each feature's edges, and how many edges lie before each of its cells."""
    spans = np.ones((len(edges), 2))
    before = np.zeros((len(edges), GRID + 1), np.uint8)
    for feature, padded in enumerate(edges):
        cuts = padded[np.isfinite(padded)].astype(np.float64)
        if len(cuts):
            width = cuts[-1] - cuts[0] if len(cuts) > 1 else 1e-3
            spans[feature] = (cuts[0] - width / 100, 0.98 * GRID / width)
        for cut in cuts:
            before[feature, _grid_cell(cut, spans[feature, 0], spans[feature, 1]) + 1] += 1
        before[feature] = before[feature].cumsum()
    return spans, before


@kernel
def _bin_rows(
    columns: Floats, edges: Floats, grids: tuple[Floats, Ints], start: int, stop: int, bins: Ints
) -> None:
    """Most grid cells hold no edge, so most values need no search."""
    spans, before = grids
    for first in range(start, stop, CACHED_ROWS):
        out = bins[first : min(first + CACHED_ROWS, stop)]
        for feature in range(len(edges)):
            origin, density = spans[feature]
            cuts, table = edges[feature], before[feature]
            for row, value in enumerate(columns[feature][first : first + len(out)]):
                if np.isnan(value):
                    out[row, feature] = BLANK
                    continue
                cell = _grid_cell(value, origin, density)
                low, high = np.uint32(table[cell]), np.uint32(table[cell + np.uint32(1)])
                while low < high:
                    middle = np.uint32((low + high) >> np.uint32(1))
                    if cuts[middle] < value:
                        low = np.uint32(middle + np.uint32(1))
                    else:
                        high = middle
                out[row, feature] = low + 1
