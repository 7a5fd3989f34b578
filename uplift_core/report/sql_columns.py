"""A feature's values in SQL, whether the table holds them typed or as the file's own text.

Every column is first cast to text, which all types allow, and then read as the file was. A cell
that fits neither form must stop the query, since SQLite and MySQL would take it for zero. All of
this is in the SQL that SQLite, PostgreSQL and DuckDB share. Users' text appears only in quotes.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from uplift_core.reading.forms import LAST_SHORT_YEAR_IN_2000S
from uplift_core.reading.names import key
from uplift_core.reading.source import Reading
from uplift_core.reading.words import NO, YES
from uplift_core.study.segments.conditions import Feature

USUAL_YES, USUAL_NO = ("1", "1.0", "t", "true", "y", "yes"), ("0", "0.0", "f", "false", "n", "no")
NO_BREAK_SPACES = ("\u00a0", "\u202f")
DIGITS = "'0123456789'"
LONGEST_CODE = 8
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b", re.ASCII)
YEAR_FIRST = re.compile(r"\d{4}([/.]?)\d\d\1\d\d\b", re.ASCII)


@dataclass(frozen=True)
class SqlColumn:
    """`value` is NULL for a blank, and is sound unless one of the tests `unreadable` holds."""

    value: str
    unreadable: tuple[str, ...]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, dict.fromkeys(texts)))


def as_text(feature: Feature) -> str:
    return f"CAST({_name(feature)} AS VARCHAR)"


def _name(feature: Feature) -> str:
    return '"' + feature.name.replace('"', '""') + '"'


def sql_column(feature: Feature, trims_any_of: bool = True) -> SqlColumn:
    """A number, yes/no as 1 or 0, a date as ISO text, or a category in small letters.

    `trims_any_of` is whether the engine's LTRIM takes a set of characters, as MySQL's does not.
    """
    reading = feature.reading or Reading(feature.name, "number")
    text = as_text(feature)
    if feature.kind == "category":
        return _category(text, reading, feature.name)
    cell = f"TRIM({text})"
    for word in ("", *reading.blank_words):
        cell = f"NULLIF({cell}, {literal(word)})"
    if feature.kind == "date":
        return _date(cell, reading)
    if reading.kind == "yes_no":
        return _yes_no(cell, reading)
    return _number(cell, feature, reading, trims_any_of)


def spellings(levels: Iterable[str], reading: Reading | None) -> list[str]:
    """What `sql_column` may give for these levels of a category."""
    levels = list(levels)
    others = {key(level) for level in reading.levels} if reading else set[str]()
    others -= set(map(key, levels))
    found = []
    for level in levels:
        found += _lowered(level)
        if level.isascii() and level.isdigit():  # A column of integers has no leading zeros.
            bare = level.lstrip("0") or "0"
            found += [bare.zfill(width) for width in range(LONGEST_CODE + 1)]
    return [each for each in found if each not in others]


def _lowered(word: str) -> list[str]:
    """Some engines lower every letter, and some only A to Z."""
    cased = (word, word.lower(), word.upper(), word.title(), word.capitalize())
    composed = [unicodedata.normalize(form, each) for form in ("NFC", "NFD") for each in cased]
    in_ascii = [each.encode().lower().decode() for each in (word, *composed)]
    return list(dict.fromkeys([*(each.lower() for each in composed), *in_ascii]))


def _replaced(text: str, *pairs: tuple[str, str]) -> str:
    for old, new in dict(pairs).items():
        text = f"REPLACE({text}, {literal(old)}, {literal(new)})"
    return text


def _category(text: str, reading: Reading, name: str) -> SqlColumn:
    value = _replaced(text, (NO_BREAK_SPACES[0], " "), ("\t", " "))
    if any(" " in level for level in reading.levels):
        # Marks every space, and drops each that follows a mark, which leaves one of a run.
        value = _replaced(value, (" ", " ~^"), ("~^ ", ""), ("~^", ""))
    # SQLite takes the quoted name of a column that is missing for a text.
    missing = () if name in reading.levels else (f"{text} = {literal(name)}",)
    return SqlColumn(f"LOWER(TRIM({value}))", missing)


def _yes_no(cell: str, reading: Reading) -> SqlColumn:
    spelled = sorted(map(key, reading.examples))
    yes, no = (
        [*usual, *(each for word in spelled if word in words for each in _lowered(word))]
        for usual, words in ((USUAL_YES, YES), (USUAL_NO, NO))
    )
    word = f"LOWER({cell})"
    value = f"CASE WHEN {word} IN ({literals(yes)}) THEN 1 WHEN {cell} IS NOT NULL THEN 0 END"
    return SqlColumn(value, (f"{word} NOT IN ({literals([*yes, *no])})",))


def _number(cell: str, feature: Feature, reading: Reading, trims_any_of: bool) -> SqlColumn:
    unit = feature.unit
    written = "".join(text for text in reading.examples if re.search(r"\d", text))
    figure, unreadable = cell, []
    is_decorated = reading.is_decorated or bool(re.search(r"[^\d.eE+-]", written))
    if is_decorated:
        spaces = (" ", *NO_BREAK_SPACES) if reading.decimal == "comma" else (" ",)
        marks = filter(None, (unit, *spaces, *re.findall(r"['’\u00a0\u202f]", written)))
        brackets = () if unit == "%" else ((")", ""), ("(", "-"))
        figure = _replaced(cell, *((mark, "") for mark in marks), *brackets)
    if reading.decimal == "comma":
        # A typed column has a decimal point, where the file has one between thousands.
        in_file_form = f"{cell} LIKE '%,%'"
        in_doubt = f"{figure} LIKE '%.___' AND REPLACE({cell}, '-', '') NOT LIKE '0.%'"
        if "," in written:
            unreadable.append(f"{in_doubt} AND NOT {in_file_form}")
        else:
            in_file_form += f" OR {in_doubt}"
        unreadable.append(f"{cell} LIKE '%,%.%'")
        pointed = _replaced(figure, (".", ""), (",", "."))
        figure = f"CASE WHEN {in_file_form} THEN {pointed} ELSE {figure} END"
    elif is_decorated:
        unreadable.append(f"{figure} LIKE '%,_' OR {figure} LIKE '%,__' OR {cell} LIKE '%.%,%'")
        figure = _replaced(figure, (",", ""))
    unreadable.insert(0, _is_no_number(figure, trims_any_of))
    value = f"CAST({figure} AS DOUBLE PRECISION)"
    if figure == cell:  # Not by way of text, in which SQLite keeps only fifteen digits.
        value = f"CASE WHEN {cell} IS NOT NULL THEN CAST({_name(feature)} AS DOUBLE PRECISION) END"
    if unit == "%":
        # Without its sign, 88 could be 88% or 8,800%. A fraction is what a typed column holds.
        has_sign = f"{cell} <> REPLACE({cell}, '%', '')"
        unreadable.append(f"NOT {has_sign} AND ABS({value}) > 1")
        value += f" / CASE WHEN {has_sign} THEN 100 ELSE 1 END"
    return SqlColumn(value, tuple(unreadable))


def _is_no_number(figure: str, trims_any_of: bool) -> str:
    if not trims_any_of:
        return f"NOT REGEXP_LIKE({figure}, '^[-+]?([0-9]+[.]?|[.][0-9])[0-9]*([eE][-+]?[0-9]+)?$')"
    # Between its digits a number has a point at most, or an exponent.
    rest = f"RTRIM(LTRIM(LTRIM({figure}, '+-'), {DIGITS}), {DIGITS})"
    exponent = f"LTRIM(LOWER({rest}), '.0123456789') IN ('e', 'e+', 'e-')"
    return f"NOT ({rest} IN ('', '.') OR {exponent}) OR LTRIM({figure}, '+-.eE') = ''"


def _date(cell: str, reading: Reading) -> SqlColumn:
    layouts = {"____-__-__%": f"SUBSTR({cell}, 1, 10)"} | _layouts(cell, reading)
    branches = " ".join(f"WHEN {cell} LIKE '{like}' THEN {iso}" for like, iso in layouts.items())
    value = f"CASE {branches} END"
    is_date = f"COALESCE(SUBSTR({value}, 6, 2), '') BETWEEN '01' AND '12'"
    unreadable = f"{cell} IS NOT NULL AND NOT {is_date}"
    return SqlColumn(value if len(layouts) > 1 else f"SUBSTR({cell}, 1, 10)", (unreadable,))


def _layouts(cell: str, reading: Reading) -> dict[str, str]:
    """For each pattern of the file's dates, the same date in ISO form."""

    def part(start: int, length: int) -> str:
        return "'0' || " * (length == 1) + f"SUBSTR({cell}, {start}, {length})"

    def iso(*parts: str) -> str:
        return " || '-' || ".join(parts)

    examples = [text.strip() for text in reading.examples]
    for found in filter(None, map(YEAR_FIRST.match, examples)):
        mark, gap = found[1], len(found[1])
        like = f"____{mark}__{mark}__" + "%" * gap
        return {like: iso(part(1, 4), part(5 + gap, 2), part(7 + 2 * gap, 2))}
    dates = list(filter(None, map(YEAR_LAST.match, examples)))
    if not dates:
        return {}
    mark, digits = dates[0][2], len(dates[0][4])
    is_padded = any("0" in (found[1][0], found[3][0]) for found in dates)
    layouts = {}
    for one, two in [(2, 2)] if is_padded else [(2, 2), (1, 2), (2, 1), (1, 1)]:
        first, second, year = part(1, one), part(one + 2, two), part(one + two + 3, digits)
        like = mark.join(("_" * one, "_" * two, "_" * digits))
        if digits == 2:
            is_recent = f"{year} <= '{LAST_SHORT_YEAR_IN_2000S}'"
            year = f"CASE WHEN {is_recent} THEN '20' ELSE '19' END || {year}"
        month, day = (first, second) if reading.date_order == "month-first" else (second, first)
        has_time = any(len(found.string) > found.end() for found in dates)
        layouts[like + " %" * has_time] = iso(year, month, day)
    return layouts
