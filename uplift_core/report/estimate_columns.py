"""Rows that hold estimates, as a table to read or as one to download."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import pandas as pd

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats

Cell = str | float | Estimate
Row = Mapping[str, Cell]
UNKNOWN = Estimate(math.nan, math.nan, math.nan)


class Writer(Protocol):
    def __call__(self, estimate: Estimate, /, *, among: Sequence[Estimate] = ()) -> str: ...


def as_text(
    rows: Sequence[Row], write: Writer, by_column: Mapping[str, Writer] | None = None
) -> pd.DataFrame:
    """Estimates are written by `write`, or by their column's own writer. Integers are counts."""
    writers = by_column or {}
    return pd.DataFrame(
        {
            name: _written([row[name] for row in rows], writers.get(name, write))
            for name in (rows[0] if rows else ())
        }
    )


def _written(column: list[Cell], write: Writer) -> list[str | float]:
    known = [cell for cell in column if isinstance(cell, Estimate) and not math.isnan(cell.value)]

    def written(cell: Cell) -> str | float:
        if not isinstance(cell, Estimate):
            return formats.count(cell) if isinstance(cell, int) else cell
        if math.isnan(cell.value):
            return formats.MISSING
        text = write(cell, among=known)
        return text if cell.low < cell.high else value_and_interval(text)[0]

    return list(map(written, column))


def as_numbers(rows: Iterable[Row]) -> pd.DataFrame:
    """Each estimate becomes three columns."""

    def spread(row: Row) -> dict[str, str | float]:
        cells: dict[str, str | float] = {}
        for name, cell in row.items():
            if isinstance(cell, Estimate):
                cells |= {name: cell.value, f"{name}, low": cell.low, f"{name}, high": cell.high}
            else:
                cells[name] = cell
        return cells

    return pd.DataFrame(map(spread, rows))


def value_and_interval(written: str) -> tuple[str, str]:
    """The two parts of an estimate as `formats` writes it. An exact figure has no second."""
    value, _, interval = written.partition(" (")
    return value, interval.removesuffix(")")
