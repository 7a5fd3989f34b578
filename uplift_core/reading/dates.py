"""Text to days since 1970, given the order of day and month. The time of day is set aside."""

import math
import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Floats
from uplift_core.reading.source import DateOrder
from uplift_core.reading.words import simplified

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
