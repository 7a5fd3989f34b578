"""Rows that hold estimates, as a table to read or as one to download."""

import math
from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats

Row = Mapping[str, str | float | Estimate]
UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def as_text(
    rows: Iterable[Row],
    write: Callable[[Estimate], str],
    by_column: Mapping[str, Callable[[Estimate], str]] | None = None,
) -> pd.DataFrame:
    """Estimates are written by `write`, or by their column's own writer. Other cells stay."""

    def written(name: str, cell: str | float | Estimate) -> str | float:
        if not isinstance(cell, Estimate):
            return cell
        if math.isnan(cell.value):
            return formats.MISSING
        text = (by_column or {}).get(name, write)(cell)
        return text if cell.low < cell.high else value_and_interval(text)[0]

    return pd.DataFrame({name: written(name, cell) for name, cell in row.items()} for row in rows)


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
