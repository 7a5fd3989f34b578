"""Turns each feature into one byte, once, so that trees count instead of sort."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.parallel import row_blocks, thread_map

BLANK = 0
MAX_BINS = 256
SAMPLE_ROWS = 32_768
GRID = 8_192
CACHED_ROWS = 2_048


@dataclass(frozen=True, eq=False)
class Binning:
    """edges: (features, max_bins) float32, padded with inf.

    A value's bin is one more than the number of edges below it. Categories must be coded
    0, 1, ... from the most frequent, because those that do not fit share the last bin.
    """

    edges: Floats
    categorical: Flags

    @classmethod
    def fit(
        cls, x: Floats, categorical: Flags, max_bins: int = MAX_BINS, n_jobs: int | None = 1
    ) -> "Binning":
        edges = np.full((x.shape[1], max_bins), np.inf, np.float32)
        rows: Ints | slice = slice(None)
        if len(x) > SAMPLE_ROWS:
            rows = np.sort(np.random.default_rng(0).integers(len(x), size=SAMPLE_ROWS))

        def fill(feature: int) -> None:
            column = x[:, feature]
            if categorical[feature]:
                cuts = min(int(np.fmax.reduce(column, initial=0)), max_bins - 2)
                edges[feature, :cuts] = np.arange(cuts)
            else:
                _write_edges(np.sort(column[rows]), max_bins - 1, edges[feature])

        thread_map(fill, range(x.shape[1]), n_jobs if len(x) > SAMPLE_ROWS else 1)
        return cls(edges, categorical)

    @property
    def bin_counts(self) -> Ints:
        """Bins in use for each feature, the blank one included."""
        return np.isfinite(self.edges).sum(axis=1) + 2

    def transform(self, x: Floats, n_jobs: int | None = None) -> Ints:
        """(rows, features) float32 to uint8, each column contiguous."""
        columns = np.asfortranarray(x, dtype=np.float32).T
        bins = np.empty(columns.shape, np.uint8)
        grids = _make_grids(self.edges)
        thread_map(
            lambda rows: _bin_rows(columns, self.edges, grids, rows.start, rows.stop, bins),
            row_blocks(len(x)),
            n_jobs,
        )
        return bins.T


@kernel
def _write_edges(ordered: Floats, value_bins: int, edges: Floats) -> None:
    """Cuts between distinct values, leaving about the same number of rows in each bin."""
    values, counts = np.empty_like(ordered), np.zeros(len(ordered))
    distinct = rows = 0
    for value in ordered:
        if np.isfinite(value):
            distinct += distinct == 0 or value != values[distinct - 1]
            values[distinct - 1] = value
            counts[distinct - 1] += 1
            rows += 1
    # Capped, so that a nearly constant feature does not spend its bins on that one value.
    cap, mass = rows / value_bins, 0.0
    for place in range(distinct):
        mass += min(counts[place], cap)
    made, passed, so_far, bins_per_row = 0, 0, 0.0, value_bins / mass
    for place in range(distinct - 1):
        so_far += min(counts[place], cap)
        reached = int(so_far * bins_per_row)
        if distinct <= value_bins or reached > passed:
            below, above = values[place], values[place + 1]
            middle = np.float32(below / 2 + above / 2)
            edges[made] = middle if middle < above else below
            made, passed = made + 1, reached


@inner_kernel
def _grid_cell(value: float, origin: float, density: float) -> np.uint32:
    place = (value - origin) * density
    return np.uint32(np.int32(min(place, GRID - 1.0) if place > 0 else 0.0))


@kernel
def _make_grids(edges: Floats) -> tuple[Floats, Ints]:
    """An even grid over each feature's edges, and how many edges lie before each of its cells."""
    spans = np.ones((len(edges), 2))
    before = np.zeros((len(edges), GRID + 1), np.uint8)
    for feature, padded in enumerate(edges):
        cuts = padded[np.isfinite(padded)].astype(np.float64)
        if len(cuts):
            width = cuts[-1] - cuts[0] if len(cuts) > 1 else 1e-3
            spans[feature, 0], spans[feature, 1] = (cuts[0] - width / 100, 0.98 * GRID / width)
        for cut in cuts:
            before[feature, _grid_cell(cut, spans[feature, 0], spans[feature, 1]) + 1] += 1
        for cell in range(GRID):
            before[feature, cell + 1] += before[feature, cell]
    return spans, before


@kernel
def _bin_rows(
    columns: Floats, edges: Floats, grids: tuple[Floats, Ints], start: int, stop: int, bins: Ints
) -> None:
    """Most grid cells hold one edge at most, so most values need a single comparison."""
    spans, before = grids
    cells = np.empty(CACHED_ROWS, np.uint32)
    for feature in range(len(edges)):
        origin, density = spans[feature]
        cuts, table = edges[feature], before[feature]
        for first in range(start, stop, CACHED_ROWS):
            rows = slice(first, min(first + CACHED_ROWS, stop))
            values, out = columns[feature][rows], bins[feature][rows]
            for row in range(len(values)):
                cells[row] = _grid_cell(values[row], origin, density)
            for row in range(len(values)):
                out[row] = 1 + _edges_below(values[row], cuts, table, cells[row])
            for row in range(len(values)):
                out[row] = BLANK if np.isnan(values[row]) else out[row]


@inner_kernel
def _edges_below(value: float, cuts: Floats, before: Ints, cell: np.uint32) -> np.uint32:
    low, high = np.uint32(before[cell]), np.uint32(before[cell + np.uint32(1)])
    while high - low > 1:
        middle = np.uint32((low + high) >> np.uint32(1))
        low, high = (middle, high) if cuts[middle] < value else (low, middle)
    return np.uint32(low + (cuts[low] < value))
