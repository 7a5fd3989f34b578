"""Finding the table among titles, units, empty rows, repeated headers and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow.compute as pc

from uplift_core.errors import InputError
from uplift_core.reading import limits
from uplift_core.reading.grid import Block, as_text, flags
from uplift_core.reading.names import is_id_name, key, unused
from uplift_core.reading.notes import Note
from uplift_core.reading.numbers import MARKS, parse_numbers
from uplift_core.reading.words import BLANKS_AMONG_VALUES, is_among

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 40
FOOTER_ROWS = 4
UNNAMED = "unnamed column"
FIGURE = re.compile(r"\W*\d[\d\W]*")
TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|totaal|totalt|sum|summe|somme|suma|gesamt\w*|insgesamt"
    r"|razem|итого|всего|合計|合计|총계)( (general|général|result|\(.*\)))?:?"
)
# A dash at either end would make it the zero of Excel's Accounting format.
UNIT = re.compile(r"(?![-–—])[^\d@]{1,24}(?<![-–—])|0 ?/ ?1|1 ?/ ?0")
DESCRIPTION = re.compile(r"[(\[][^@]*[)\]]|text|string|id|category|integer|int|number|yes ?/ ?no")

Rows = Sequence[Sequence[str]]


def header_position(rows: Rows) -> int:
    """The first row that names the columns which the body fills."""
    filled = [{place for place, cell in enumerate(row) if cell.strip()} for row in rows]
    used = [row for row, places in enumerate(filled) if places]
    if not used:
        raise InputError("The file is empty. It needs a header row, then one row a customer.")
    body = used[len(used) // 2 :]
    uses = Counter(place for row in body for place in filled[row])
    usual = {place for place, count in uses.items() if count > len(body) / 2}
    # An index column has no name, and a wide table may have a few more without one.
    needed = max(min(2, len(usual)), len(usual) - 1 - len(usual) // 8)
    wide = [row for row in used[:MOST_TITLE_ROWS] if len(filled[row]) >= needed] or used
    first = wide[0]
    if len(usual) < 2 or len(filled[first]) >= max(3, len(usual)):
        return first
    # A title such as "Exported, 3 May" is as wide as a narrow table, but a gap follows it.
    later = [row for row in wide[1:8] if not filled[row - 1]]
    # So is a row of group names, but it leaves some columns without one.
    later += [row for row in wide[1:2] if filled[row] > filled[first] and 0 in filled[first]]
    better = next((row for row in later if _is_words(rows[row])), None)
    if better and not any(_is_words(rows[row]) for row in body if row > better):
        return better
    return first


def _is_words(row: Sequence[str]) -> bool:
    return not any(FIGURE.fullmatch(cell.strip()) for cell in row)


def title_notes(rows: Rows, header: int) -> tuple[Note, ...]:
    lines = [line for line, row in enumerate(rows[:header], 1) if "".join(row).strip()]
    return (Note.at("Lines above the header, skipped", lines),)


def column_names(header: Sequence[str]) -> tuple[list[str], tuple[Note, ...]]:
    if len(header) > limits.MAX_COLUMNS:
        raise InputError(
            f"The file has {len(header):,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
            "Leave out those that are not needed."
        )
    names: list[str] = []
    notes = []
    for place, cell in enumerate(header, 1):
        wanted = " ".join(cell.replace("\ufeff", "").split()) or f"{UNNAMED} {place}"
        names.append(unused(wanted, names) if wanted in names else wanted)
        if names[-1] != wanted:
            notes.append(Note("Later columns of the same name, numbered", 1, wanted))
    return names, tuple(notes)


def only_customers(blocks: Iterable[Block], header: Sequence[str]) -> Iterator[Block]:
    """The last rows are held back, since a total is one only at the foot of the file."""
    held: list[Block] = []
    for place, block in enumerate(blocks):
        block = block.without(_rows_equal_to(block, [""] * len(header)), "Empty rows, skipped")
        block = block.without(_rows_equal_to(block, header), "Repeats of the header, skipped")
        if place == 0 and _starts_with_units(block, header):
            block = block.without(np.arange(len(block)) == 0, "Rows of units, skipped")
        held.append(block)
        while sum(map(len, held[1:])) > SAMPLE_ROWS:
            yield held.pop(0)
    if held:
        foot = Block.concatenate(held)
        yield foot.without(_total_rows(foot), "Total rows, skipped")


def _rows_equal_to(block: Block, cells: Sequence[str]) -> np.ndarray:
    same = np.ones(len(block), dtype=bool)
    for column, cell in zip(block.columns, cells, strict=True):
        same &= flags(pc.equal(pc.ascii_trim_whitespace(as_text(column)), cell.strip()))
        if not same.any():
            break
    return same


def _starts_with_units(block: Block, header: Sequence[str]) -> bool:
    """Whether the first row has words such as "EUR" above figures, and names no customer."""
    if len(block) < 2 or len(header) < 2 or not any(header):
        return False
    has_unit = False
    for column, name in zip(block.columns, header, strict=True):
        cell = key(column[0].as_py())
        if cell in BLANKS_AMONG_VALUES:
            continue
        below = column[1:SAMPLE_ROWS]
        below = below.filter(~is_among(below, BLANKS_AMONG_VALUES))
        has_figures = pc.match_substring_regex(below, r"^\PL*\d\PL*$").true_count > 0.9 * len(below)
        is_unit = has_figures and not is_id_name(name) and UNIT.fullmatch(cell)
        if not (is_unit or DESCRIPTION.fullmatch(cell)):
            return False
        has_unit |= has_figures
    return has_unit


def _total_rows(block: Block) -> np.ndarray:
    """Last rows that start with a word for total and are unlike a customer's, such as Ms Suma's."""
    totals = np.zeros(len(block), dtype=bool)
    if len(block.columns) == 1:
        return totals
    foot = range(max(1, len(block) - FOOTER_ROWS), len(block))
    labelled = {row: place for row in foot if (place := _total_label(block, row)) is not None}
    above = min(labelled, default=0)
    for row, place in labelled.items():
        is_alone = pc.sum(pc.equal(block.columns[place], block.columns[place][row])).as_py() == 1
        totals[row] = is_alone and _is_unlike_those_above(block, row, place, above)
    return totals


def _total_label(block: Block, row: int) -> int | None:
    """The place of the row's first cell, if that is a word for total."""
    for place, column in enumerate(block.columns):
        if cell := key(column[row].as_py()):
            return place if TOTAL.fullmatch(cell) else None
    return None


def _is_unlike_those_above(block: Block, row: int, label: int, above: int) -> bool:
    """Whether it has a word in place of a code, a gap where no other row has one, or only sums."""
    if pc.all(pc.match_substring_regex(block.columns[label][:above], r"[\d@]")).as_py():
        return True
    has_sum = has_words = False
    for place, column in enumerate(block.columns):
        cell, others = column[row : row + 1], column[:above]
        if is_among(cell, BLANKS_AMONG_VALUES)[0]:
            if not is_among(others, BLANKS_AMONG_VALUES).any():
                return True
        elif place != label:
            values = [(parse_numbers(cell, mark)[0], parse_numbers(others, mark)) for mark in MARKS]
            has_words |= all(np.isnan(value) for value, _ in values)
            # The rows above may be only the file's last block, so a sum can be larger than theirs.
            has_sum |= any(value >= 0.999 * np.nansum(parts) > 0 for value, parts in values)
    return has_sum and not has_words
