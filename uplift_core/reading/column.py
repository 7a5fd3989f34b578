"""Giving a whole column its kind and its values."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError
from uplift_core.reading import limits, words
from uplift_core.reading.cells import Cells
from uplift_core.reading.forms import Parsed, parse
from uplift_core.reading.grid import as_text, flags
from uplift_core.reading.names import is_date_name
from uplift_core.reading.notes import Note, quoted
from uplift_core.reading.numbers import parse_numbers, unit_of
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Kind, Override, Reading

PROBE_VALUES = 500
STRAY_SHARE = 0.05
FEW_VALUES = 20
EXAMPLES = 3
BLANK_SPELLINGS = 4
EXACT_ROWS = 2_000_000
CODE = r"^\s*(0\d{2,}|\+?\d{16,})\s*$"
BLANK_WORDS = "Cells such as NULL or N/A, read as blanks"
DAY_NUMBERS = "A spreadsheet's day numbers, read as dates"
# The years 1927 to 2064.
LIKELY_DAY_NUMBERS = (10_000, 60_000)


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are floats (NaN is a blank), a Categorical, or None for text.

    cells        gives the exact text, reading the file again if that was released
    unreadable   the rows whose text was neither a value nor a blank
    """

    reading: Reading
    values: Floats | pd.Categorical | None
    cells: Callable[[], Cells]
    notes: tuple[Note, ...] = ()
    question: Question | None = None
    unreadable: Ints | None = None


def float_type(rows: int) -> type[np.floating]:
    """Amounts stay exact to the cent, until memory matters more than the eighth digit."""
    return np.float64 if rows <= EXACT_ROWS else np.float32


def type_column(cells: Cells, given: Override, lines: Ints) -> Column:
    if given.kind is None and _holds_day_numbers(cells, given.column):
        column = type_column(cells, replace(given, kind="date"), lines)
        read = Note(DAY_NUMBERS, len(cells) - column.reading.blanks, given.column)
        return replace(column, notes=(read, *column.notes))
    kinds: tuple[Kind, ...] = (given.kind,) if given.kind else _likely_kinds(cells, given)
    doubt = None
    for kind in kinds:
        if kind in ("category", "text"):
            break
        parsed = parse(cells.values, kind, given)
        blank_word, stray = gaps(cells.values, parsed.values)
        strays = int(cells.counts[stray].sum())
        sound = int(cells.counts[~np.isnan(parsed.values)].sum())
        if given.kind or _fits(kind, cells, stray, strays, sound):
            return _valued(cells, kind, given, parsed, (blank_word, stray), lines)
        if sound > strays and len(cells.values) - stray.sum() > FEW_VALUES:
            doubt = doubt or _mixed(cells, kind, given.column, stray, strays)
    return _labelled(cells, given, doubt)


def gaps(cells: pa.Array, values: Floats) -> tuple[Flags, Flags]:
    """Of the cells without a value: those with a word for blank, and those that make no sense."""
    blank_word, stray = np.zeros(len(values), bool), np.zeros(len(values), bool)
    if pa.types.is_floating(cells.type):
        return blank_word, np.isnan(values) & ~np.isnan(cells.to_numpy(zero_copy_only=False))
    missing = np.flatnonzero(np.isnan(values) & (pc.binary_length(cells).to_numpy() > 0))
    if len(missing):
        text = cells.take(missing)
        stray[missing] = ~words.is_among(text, words.BLANKS_AMONG_VALUES)
        blank_word[missing] = ~stray[missing] & ~words.is_among(text, [""])
    return blank_word, stray


def stray_reason(kind: Kind) -> str:
    return f"Cells that are not a {kind.replace('_', ' or ')}, read as blanks"


def examples(cells: pa.Array) -> tuple[str, ...]:
    filled = [text[:80] for text in cells[:PROBE_VALUES].to_pylist() if text.strip()]
    return tuple(dict.fromkeys(filled))[:EXAMPLES]


def spellings(cells: pa.Array, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The first few different ones."""
    found = [text.strip()[:80] for text in as_text(cells[:PROBE_VALUES]).to_pylist()]
    return tuple(dict.fromkeys([*known, *found]))[:BLANK_SPELLINGS]


def _holds_day_numbers(cells: Cells, name: str) -> bool:
    """A spreadsheet exports a date as its count of days once the cell has lost its format."""
    if not is_date_name(name):
        return False
    filled = _without_blanks(cells.values)
    numbers, (first, last) = parse_numbers(filled, "point"), LIKELY_DAY_NUMBERS
    return len(filled) > 0 and bool(((first <= numbers) & (numbers < last)).all())


def _likely_kinds(cells: Cells, given: Override) -> tuple[Kind, ...]:
    """The kinds worth trying on the whole column, judged on some of its values."""
    step = max(1, len(cells.values) // PROBE_VALUES)
    probe = _without_blanks(cells.values.take(np.arange(0, len(cells.values), step)))
    if not len(probe):
        return ("number",)
    if flags(pc.match_substring_regex(probe, CODE)).mean() > STRAY_SHARE:
        return ()
    kinds: list[Kind] = ["yes_no"] if len(cells.values) <= FEW_VALUES else []
    numbers = ~np.isnan(parse(probe, "number", given).values)
    # Dates are slow to parse, so a glance comes first.
    has_dates = _are_dates(probe[:: 1 + len(probe) // FEW_VALUES], given).any()
    # 20250304 is a number too, so it is a date only if every such number is one.
    if has_dates and _are_dates(probe.filter(pa.array(numbers)), given).all():
        kinds.append("date")
    if numbers.any():
        kinds.append("number")
    return tuple(kinds)


def _without_blanks(cells: pa.Array) -> pa.Array:
    return cells.filter(pa.array(~words.is_among(cells, words.BLANKS_AMONG_VALUES)))


def _are_dates(cells: pa.Array, given: Override) -> Flags:
    return ~np.isnan(parse(cells, "date", given).values)


def _fits(kind: Kind, cells: Cells, stray: Flags, strays: int, sound: int) -> bool:
    if not strays:
        return True
    if kind == "yes_no":
        is_a_number = ~np.isnan(parse(cells.values, "number", Override("", decimal="point")).values)
        return strays <= max(sound / 200, sound > 50) and not (stray & is_a_number).any()
    # Among a few values, one such as "5+" is a level of its own unless it is very rare.
    share = STRAY_SHARE if len(cells.values) > FEW_VALUES else STRAY_SHARE / 10
    return strays <= max(share * sound, sound >= FEW_VALUES)


def _mixed(cells: Cells, kind: Kind, name: str, stray: Flags, strays: int) -> Question:
    text = (
        f"{quoted(name)} mostly holds a {kind}, but {strays:,} cells do not, such as "
        f"{quoted(cells.values[int(np.argmax(stray))])}. Read it as a {kind}, with those as "
        "blanks, or as a category?"
    )
    return Question("kind", text, (kind, "category"), name)


def _valued(
    cells: Cells,
    kind: Kind,
    given: Override,
    parsed: Parsed,
    blank_word_and_stray: tuple[Flags, Flags],
    lines: Ints,
) -> Column:
    name = given.column
    blank_word, stray = blank_word_and_stray
    unreadable = np.flatnonzero(cells.spread(stray)) if stray.any() else np.empty(0, np.intp)
    notes = (
        Note(BLANK_WORDS, int(cells.counts[blank_word].sum()), name),
        Note.at(stray_reason(kind), lines[unreadable], name),
    )
    unread = np.flatnonzero(blank_word | stray)
    filled = np.flatnonzero(~np.isnan(parsed.values)) if parsed.is_decorated else np.empty(0, int)
    reading = Reading(
        name,
        kind,
        decimal=parsed.form if kind == "number" else None,
        date_order=parsed.form if kind == "date" else None,
        blanks=int(cells.counts[np.isnan(parsed.values)].sum()),
        examples=examples(cells.values),
        unit=unit_of(cells.values.take(filled[:FEW_VALUES])),
        is_decorated=parsed.is_decorated,
        blank_words=spellings(cells.values.take(unread[np.argsort(-cells.counts[unread])])),
    )
    precision = float_type(len(cells)) if kind == "number" else np.float32
    values = cells.spread(parsed.values.astype(precision, copy=False))
    return Column(reading, values, lambda: cells, notes, parsed.question, unreadable)


def _labelled(cells: Cells, given: Override, doubt: Question | None) -> Column:
    name, shown = given.column, examples(cells.values)
    if given.kind == "category":
        cells = cells.encoded()
        if len(cells.values) > limits.MAX_CATEGORIES:
            raise InputError(
                f"{quoted(name)} has {len(cells.values):,} different values, and the limit for a "
                f"category is {limits.MAX_CATEGORIES:,}. Group them, or leave the column out."
            )
    elif given.kind == "text" or _is_too_varied(cells):
        blanks = int(cells.counts[flags(pc.equal(cells.values, ""))].sum())
        reading = Reading(name, "text", blanks=blanks, examples=shown)
        return Column(reading, None, lambda: cells, question=doubt)
    cells = cells.encoded()
    levels, codes, respelled = cells.labels()
    blank_word = (codes < 0) & ~words.is_among(cells.values, [""])
    notes = (
        Note(BLANK_WORDS, int(cells.counts[blank_word].sum()), name),
        Note("Cells that differ only in case or spaces, read as one value", respelled, name),
    )
    blanks = int(cells.counts[codes < 0].sum())
    reading = Reading(name, "category", levels=tuple(levels), blanks=blanks, examples=shown)
    return Column(reading, categorical(cells.spread(codes), levels), lambda: cells, notes, doubt)


def categorical(codes: Ints, levels: list[str] | tuple[str, ...]) -> pd.Categorical:
    kind = pd.CategoricalDtype(pd.Index(levels, dtype="str"))
    return pd.Categorical.from_codes(codes, dtype=kind, validate=False)


def _is_too_varied(cells: Cells) -> bool:
    if cells.codes is None:
        start = cells.values[: 4 * limits.MAX_CATEGORIES]
        if len(pc.unique(start)) > limits.MAX_CATEGORIES:
            return True
    distinct = len(cells.encoded().values)
    return distinct > min(limits.MAX_CATEGORIES, max(FEW_VALUES, len(cells) / 2))
