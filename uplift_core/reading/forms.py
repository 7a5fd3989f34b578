"""Deciding between two ways to read a column (1.234; 03/04/2025) on the column's own evidence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from uplift_core.arrays import Floats
from uplift_core.reading.dates import parse_dates, serials_to_days
from uplift_core.reading.grid import as_text
from uplift_core.reading.notes import quoted
from uplift_core.reading.numbers import MARKS, holds, parse_numbers, read_numbers
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Kind, Override
from uplift_core.reading.words import parse_yes_no

# A value that fits only the other form is a typing slip if it is this rare, and else a conflict.
SLIP_SHARE = 0.02


@dataclass(frozen=True)
class Parsed:
    """`form` is the decimal mark or date order, or None while it has made no difference."""

    values: Floats
    form: Any = None
    question: Question | None = None
    is_decorated: bool = False
    is_mixed: bool = False


def parse(cells: pa.Array, kind: Kind, given: Override) -> Parsed:
    """Cells as a number, a date or yes/no. With a question, the values are provisional."""
    if kind == "number":
        return _numbers(cells, given)
    if kind == "date":
        return _dates(as_text(cells), given)
    return Parsed(parse_yes_no(as_text(cells)))


def _numbers(cells: pa.Array, given: Override) -> Parsed:
    if pa.types.is_floating(cells.type):
        return Parsed(parse_numbers(cells, "point"), given.decimal or "point")
    if given.decimal or not holds(cells, b".,"):
        values, is_decorated = read_numbers(cells, given.decimal or "point")
        return Parsed(values, given.decimal, is_decorated=is_decorated)
    read = {mark: read_numbers(cells, mark) for mark in MARKS}
    ways: dict[str, Floats] = {mark: values for mark, (values, _) in read.items()}
    doubt = "Is the decimal mark in {column} a point or a comma? {value} can be read both ways."
    chosen = _choose(cells, ways, given.column, "decimal", doubt)
    return replace(chosen, is_decorated=read[chosen.form or "point"][1])


def _dates(cells: pa.Array, given: Override) -> Parsed:
    if given.date_order:
        parsed = Parsed(parse_dates(cells, given.date_order), given.date_order)
    else:
        ways = {
            "day-first": parse_dates(cells, "day-first"),
            "month-first": parse_dates(cells, "month-first"),
        }
        doubt = "Do the dates in {column} start with the day or the month? {value} can be either."
        parsed = _choose(cells, ways, given.column, "date_order", doubt)
    if given.kind == "date" and np.isnan(parsed.values).any():
        serials = serials_to_days(parse_numbers(cells, "point"))
        values = np.where(np.isnan(parsed.values), serials, parsed.values)
        return replace(parsed, values=values)
    return parsed


def _choose(
    cells: pa.Array, ways: dict[str, Floats], column: str, setting: str, doubt: str
) -> Parsed:
    (name, values), (_, other) = sorted(ways.items(), key=lambda way: np.isnan(way[1]).sum())
    fits, other_fits = ~np.isnan(values), ~np.isnan(other)
    support, dissent = (fits & ~other_fits).sum(), (other_fits & ~fits).sum()
    if support and dissent <= max(SLIP_SHARE * support, support >= 10):
        return Parsed(values, name)
    if dissent:
        example = quoted(cells[int(np.argmax(fits & ~other_fits))])
        counter = quoted(cells[int(np.argmax(other_fits & ~fits))])
        text = (
            f"{quoted(column)} mixes two forms, as in {example} and {counter}. Correct the file, "
            "or choose one form; values that do not fit it become blanks."
        )
        either = np.where(fits, values, other)
        return Parsed(either, None, Question(setting, text, tuple(ways), column), is_mixed=True)
    differs = fits & (values != other)
    if not differs.any():
        return Parsed(values)
    text = doubt.format(column=quoted(column), value=quoted(cells[int(np.argmax(differs))]))
    return Parsed(values, None, Question(setting, text, tuple(ways), column))
