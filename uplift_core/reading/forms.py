"""Dates, and deciding between two ways to read a column (1.234; 03/04/2025)."""

import math
import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Floats
from uplift_core.reading.grid import as_text
from uplift_core.reading.notes import quoted
from uplift_core.reading.numbers import MARKS, holds, parse_numbers, read_numbers
from uplift_core.reading.questions import Question
from uplift_core.reading.source import DateOrder, Kind, Override
from uplift_core.reading.words import parse_yes_no, simplified

EPOCH = date(1970, 1, 1).toordinal()
EXCEL_EPOCH_DAYS = 25_569
SECONDS_A_DAY = 86_400
LAST_SHORT_YEAR_IN_2000S = 39
LONGEST_DATE = 48
TIME = r"(?:t|,? +(?:at +)?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? *(?:[ap]\.?m\.?)? *" + (
    r"(?:[a-z]{1,4})? *(?:[-+]\d\d:?(?:\d\d)?)?$"
)
MONTH_NAMES = (
    "jan january januar jän jänner janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar fév févr février febrero febbraio fev fevereiro februari",
    "mar march mär märz mrz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
MONTHS = {name: month for month, names in enumerate(MONTH_NAMES, 1) for name in names.split()}
FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=[0-9])(st|nd|rd|th|er)\b|\b(de|of)\b"
)
YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?)[日.]?)", re.ASCII)
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)", re.ASCII)
MONTH_ONLY = re.compile(r"((?:19|20)\d\d)[-/](\d\d)", re.ASCII)
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)", re.ASCII)


def parse_dates(cells: pa.Array, order: DateOrder) -> Floats:
    """Each cell's day, or NaN."""
    days = pc.replace_substring_regex(simplified(cells), TIME, "").dictionary_encode()
    values = np.array([_day(text, order) for text in days.dictionary.to_pylist()], np.float64)
    return values[days.indices.to_numpy()]


def serials_to_days(numbers: Floats) -> Floats:
    """Dates saved as numbers: Excel's count of days, or Unix time in seconds or milliseconds."""
    ranges = [(1e3, 1e5), (1e8, 1e10), (1e11, 1e13)]
    days = [numbers - EXCEL_EPOCH_DAYS, numbers / SECONDS_A_DAY, numbers / SECONDS_A_DAY / 1000]
    within = [(low <= numbers) & (numbers < high) for low, high in ranges]
    return np.floor(np.select(within, days, np.nan))


def _day(text: str, order: DateOrder) -> float:
    parts = _year_month_day(text, order) if len(text) <= LONGEST_DATE else None
    if parts is None:
        return math.nan
    year, month, day = map(int, parts)
    if len(parts[0]) == 2:
        year += 2000 if year <= LAST_SHORT_YEAR_IN_2000S else 1900
    try:
        return date(year, month, day).toordinal() - EPOCH
    except ValueError:
        return math.nan


def _year_month_day(text: str, order: DateOrder) -> tuple[str, ...] | None:
    if found := YEAR_FIRST.fullmatch(text) or COMPACT.fullmatch(text):
        return found.groups()
    if found := MONTH_ONLY.fullmatch(text):
        return (*found.groups(), "1")
    if found := YEAR_LAST.fullmatch(text):
        first, second, year = found.groups()
        return (year, second, first) if order == "day-first" else (year, first, second)
    return _with_month_name(FILLER.sub(" ", text))


def _with_month_name(text: str) -> tuple[str, ...] | None:
    names = re.findall(r"[^\W\d]+", text)
    figures = sorted(re.findall(r"[0-9]+", text), key=lambda figure: len(figure) == 4)
    if len(names) != 1 or names[0] not in MONTHS:
        return None
    month = str(MONTHS[names[0]])
    if len(figures) == 1 and len(figures[0]) == 4:
        return figures[0], month, "1"
    if len(figures) == 2 and len(figures[0]) <= 2 and len(figures[1]) in (2, 4):
        return figures[1], month, figures[0]
    return None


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
