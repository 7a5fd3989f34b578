"""Files that list customers, such as opt-outs. They may have several sheets, and no header."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.errors import InputError
from uplift_core.ids import tidied
from uplift_core.reading.grid import Grid, as_text
from uplift_core.reading.layout import UNNAMED
from uplift_core.reading.names import is_id_name
from uplift_core.reading.notes import with_code
from uplift_core.reading.parts import open_part
from uplift_core.reading.source import Part
from uplift_core.reading.workbook import filled_sheets

# A first row with a number in it is a customer's, unless that is a title such as "Opt-outs 2026".
NUMBER = re.compile(r"\d{3}|^\W*\d[\d\W]*$")
TITLE = re.compile(r"(?!.*\d{5})[^\W\d]\D+ ")
MOST_FIELDS = 5
LARGEST_EXACT_FLOAT = 2.0**53


@dataclass(frozen=True, eq=False)
class Sheet:
    """Any file but a workbook is one sheet, named "". `cells` are text.

    rounded   columns of numbers too long for the file to have kept all their digits
    remarks   on how it was read, such as its encoding
    """

    name: str
    cells: pa.Table
    rounded: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return list(self.cells.column_names)


def read_sheets(part: Part) -> list[Sheet]:
    """Every visible sheet that holds anything, and the one that `part` names."""
    names = dict.fromkeys(filter(None, [*filled_sheets(part), part.sheet]))
    return [_read_sheet(replace(part, sheet=name)) for name in names] or [_read_sheet(part)]


def counts_rows(cells: pa.ChunkedArray) -> bool:
    """Such as an export's own ID: 1, 2, 3 and so on, in any order."""
    if len(cells) < 3 or not pc.all(pc.match_substring_regex(cells, r"^\d{1,9}$")).as_py():
        return False
    numbers = np.unique(cells.cast(pa.int64()).to_numpy())
    return bool(numbers[0] <= 1 and len(numbers) == len(cells) == numbers[-1] - numbers[0] + 1)


def _read_sheet(part: Part) -> Sheet:
    grid = open_part(part)
    named = [name for name in grid.names if not name.startswith(UNNAMED)]
    has_header = _is_header(named)
    if not has_header:
        grid = open_part(part, has_header=False)
        if skipped := [note for note in grid.notes if note.lines]:
            raise _lost(part, skipped[0].text)
    columns, rounded = _columns(part, grid)
    filled = {name: cells for name, cells in columns.items() if pc.any(_is_filled(cells)).as_py()}
    columns = {name: cells for name, cells in columns.items() if name in filled or name in named}
    if not has_header and _is_split_at_thousands(list(columns.values())):
        columns = {grid.names[0]: pc.binary_join_element_wise(*columns.values(), "")}
    elif not has_header and len(columns) > MOST_FIELDS and len(next(iter(columns.values()))) == 1:
        # Pasted on one line, as from an e-mail's list of recipients.
        columns = {grid.names[0]: pa.concat_arrays([c.combine_chunks() for c in columns.values()])}
        rounded = (grid.names[0],) * bool(rounded)
    remarks = tuple(note.text for note in grid.notes if note.is_remark)
    return Sheet(part.sheet or "", pa.table(columns), rounded, remarks)


def _is_header(names: list[str]) -> bool:
    if any("@" in name for name in names):
        return False
    names_ids = any(is_id_name(name) and not re.search(r"\d", name) for name in names)
    return names_ids or not any(NUMBER.search(name) and not TITLE.match(name) for name in names)


def _columns(part: Part, grid: Grid) -> tuple[dict[str, pa.Array], tuple[str, ...]]:
    pieces: dict[str, list[pa.Array]] = {name: [] for name in grid.names}
    rounded = {note.column for note in with_code(grid.notes, "lost_digits")}
    for block in grid.blocks():
        if damaged := with_code(block.notes, "damaged"):
            raise _lost(part, damaged[0].text)
        for name, cells in zip(grid.names, block.columns, strict=True):
            pieces[name].append(tidied(as_text(cells)))
            is_float = pa.types.is_floating(cells.type)
            if is_float and pc.any(pc.greater(cells, LARGEST_EXACT_FLOAT)).as_py():
                rounded.add(name)
    columns = {name: pa.chunked_array(own, pa.string()) for name, own in pieces.items()}
    return columns, tuple(name for name in columns if name in rounded)


def _is_filled(cells: pa.Array) -> pa.Array:
    return pc.not_equal(cells, "")


def _is_split_at_thousands(columns: list[pa.Array]) -> bool:
    """With no header and no quotes, 5,001 is read as two cells."""
    forms = [r"^\d{1,3}$", *[r"^\d{3}$"] * (len(columns) - 1)]
    if len(columns) < 2 or len(columns[0]) < 2 or counts_rows(columns[0]):
        return False
    return all(
        pc.all(pc.match_substring_regex(cells, form)).as_py()
        for cells, form in zip(columns, forms, strict=True)
    )


def _lost(part: Part, reason: str) -> InputError:
    return InputError(
        f"Some IDs in {part.label} would be lost. {reason} Correct them, or give a file with a "
        "header and the IDs alone, one to a line."
    )
