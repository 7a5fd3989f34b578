"""Simple shapes that an effect can take, and products of them.

A ramp rises from 0 at `low` to 1 at `high`, which makes it a step, a hinge or a line. A bump
peaks between the two. A set is 1 for some categories. A blank flag is 1 where a value is missing.
"""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.compiled import kernel
from uplift_core.parallel import row_blocks

RAMP, BUMP, SET, BLANK_FLAG = range(4)
SET_BINS = 63
CACHED_ROWS = 32_768


@dataclass(frozen=True)
class Factor:
    """A shape of one feature, less `offset`: 0 keeps it, 1 turns it over, its mean centres it."""

    feature: int
    kind: int
    low: float = 0.0
    high: float = 0.0
    fill: float = 0.0  # stands in for a blank number
    members: int = 0  # a set's bins, as bits; bin 0 is the blank
    offset: float = 0.0

    def multiply(self, column: Floats, product: Floats) -> None:
        span = (self.low, self.high, self.fill)
        _multiply(column, self.kind, span, self.members, self.offset, product)


@dataclass(frozen=True)
class Term:
    """A product of factors, times the outcome's scale if `scaled`, acting on some offers."""

    contrast: int
    scaled: bool
    factors: tuple[Factor, ...]

    def values(self, x: Floats, scale: Floats) -> Floats:
        product = scale.astype(np.float32) if self.scaled else np.ones(len(x), np.float32)
        for factor in self.factors:
            factor.multiply(x[:, factor.feature], product)
        return product


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """loadings: (terms, arms), each term's effect on each arm."""

    terms: list[Term]
    loadings: Floats

    def predict(self, x: Floats, scale: Floats) -> Floats:
        x, uplift = np.asfortranarray(x), np.zeros((self.loadings.shape[1], len(x)))
        for rows in row_blocks(len(x), CACHED_ROWS):
            part = np.zeros_like(uplift[:, rows])
            for term, loading in zip(self.terms, self.loadings, strict=True):
                _add_term(term.values(x[rows], scale[rows]), loading, part)
            uplift[:, rows] = part
        return uplift.T


@kernel
def _add_term(values: Floats, loading: Floats, uplift: Floats) -> None:
    for arm in range(len(loading)):
        if loading[arm] != 0:
            for row in range(len(values)):
                uplift[arm, row] += loading[arm] * values[row]


@kernel
def _multiply(
    column: Floats,
    kind: int,
    span: tuple[float, float, float],
    members: int,
    offset: float,
    product: Floats,
) -> None:
    low, high, fill = span
    steepness = 1 / max(high - low, 1e-200)
    for row in range(len(column)):
        blank = np.isnan(column[row])
        along = ((fill if blank else column[row]) - low) * steepness
        if kind == RAMP:
            value = min(max(along, 0.0), 1.0)
        elif kind == BUMP:
            # Close to a bell curve, and far cheaper.
            value = max(1 - (along - 0.5) ** 2, 0.0) ** 4
        elif kind == SET:
            bin_ = 0 if blank else int(min(column[row] + 1, SET_BINS - 1))
            value = (members >> bin_) & 1
        else:
            value = blank
        product[row] *= value - offset
