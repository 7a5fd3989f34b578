"""One sheet of an Excel or OpenDocument workbook, as its owner sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from uplift_core.errors import InputError
from uplift_core.reading import files, layout, limits
from uplift_core.reading.cell_formats import FORMAT_ERRORS, Span, masked, sheet_looks
from uplift_core.reading.grid import LOST_DIGITS, Block, Grid
from uplift_core.reading.names import AMOUNT_WORDS, BEFORE_SEND_WORDS, is_id_name, require, says
from uplift_core.reading.notes import Note, listed, quoted
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Part

FEWEST_TABLE_ROWS = 10
LARGEST_EXACT_NUMBER = 1e15
SUMMED_WORDS = AMOUNT_WORDS | {"amount", "total", "value"}

Rows = list[list[Any]]


def sheet_names(part: Part) -> list[str]:
    """The sheets to choose from: the visible ones, and the chosen one. Other files have none."""
    if files.file_format(part) != "workbook":
        return []
    with _opened(part) as workbook:
        offered = [*_names(workbook), part.sheet]
        return [name for name in workbook.sheet_names if name in offered]


def filled_sheets(part: Part, hidden: bool = False) -> list[str]:
    """The visible sheets that hold any cell, or else the hidden ones. Other files have none."""
    if files.file_format(part) != "workbook":
        return []
    with _opened(part) as workbook:
        return [name for name in _names(workbook, hidden) if _sheet(workbook, name).height]


def read_sheet(part: Part, has_header: bool = True) -> Grid:
    with _opened(part) as workbook:
        if part.sheet is None:
            sheet = _only_table(workbook, part)
        else:
            sheet = _sheet(workbook, require(part.sheet, workbook.sheet_names, "sheet"))
        cells, merged = _cells_as_shown(part, workbook, sheet)
    start = [[_text(cell) for cell in row] for row in cells[: layout.SAMPLE_ROWS]]
    position = layout.header_position(start)
    header = start[position] if has_header else [""] * len(start[position])
    names, notes = layout.column_names(header)
    notes += layout.title_notes(start, position)
    if part.sheet is None:
        others = len(workbook.sheet_names) - 1
        notes += (Note(f"Sheets other than {quoted(sheet.name)}, not read", others),)

    in_body = [span for span in merged if span[0][0] >= position + has_header]
    _count_merged_amounts_once(cells, in_body, names)
    first_lines = sorted(top + 1 for (top, _), _ in in_body)
    notes += (Note.at("Merged cells, read on each of their rows", first_lines),)

    body = cells[position + has_header :]
    columns, stored_numbers = [], set()
    for place, name in enumerate(names):
        column = [row[place] for row in body]
        columns.append(pa.array([_text(cell) for cell in column], pa.string()))
        numbers = [cell for cell in column if isinstance(cell, float)]
        if any(not number.is_integer() for number in numbers):
            stored_numbers.add(name)
        rounded = sum(abs(number) >= LARGEST_EXACT_NUMBER for number in numbers)
        notes += (Note(LOST_DIGITS, rounded, name, code="lost_digits"),)
    lines = np.arange(len(body), dtype=np.int32) + position + has_header + 1

    def blocks() -> Iterator[Block]:
        return layout.only_customers([Block(columns, lines)], header)

    return Grid(names, blocks, notes, frozenset(stored_numbers))


@contextmanager
def _opened(part: Part) -> Iterator[CalamineWorkbook]:
    errors = (CalamineError, *FORMAT_ERRORS)
    with files.explaining_failure(part, *errors), Path(part.path).open("rb") as file:
        yield CalamineWorkbook.from_filelike(file)


def _names(workbook: CalamineWorkbook, hidden: bool = False) -> list[str]:
    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.visible != SheetVisibleEnum.Visible) == hidden
    ]


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    # Merged cells would cost calamine a second pass, for every sheet that is looked at.
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _only_table(workbook: CalamineWorkbook, part: Part) -> CalamineSheet:
    """A hidden sheet is read only by name: it may be an old copy, or a list of look-ups."""
    filled = [sheet for name in _names(workbook) if (sheet := _sheet(workbook, name)).height]
    if not filled:
        hidden = _names(workbook, hidden=True)
        advice = f" Unhide the one to read among {listed(hidden)}." if hidden else ""
        raise InputError(f"The visible sheets of {part.label} are empty.{advice}")
    tables = [sheet for sheet in filled if sheet.height >= FEWEST_TABLE_ROWS] or filled
    # A short column of notes or look-ups beside a table is no rival to it, but a long list is.
    longest = max(sheet.height for sheet in tables)
    if any(sheet.width > 1 for sheet in tables):
        tables = [sheet for sheet in tables if sheet.width > 1 or sheet.height == longest]
    if len(tables) == 1:
        return tables[0]
    choices = tuple(sheet.name for sheet in tables)
    text = f"{part.label} has several sheets: {listed(choices)}. Which one should be read?"
    raise Unanswered(Question("sheet", text, choices))


def _cells_as_shown(
    part: Part, workbook: CalamineWorkbook, sheet: CalamineSheet
) -> tuple[Rows, list[Span]]:
    """Also the ranges merged over several rows, whose cell is now on each of those rows."""
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > limits.MAX_WORKBOOK_CELLS:
        raise InputError(
            f"The sheet {quoted(sheet.name)} spans more than the limit of "
            f"{limits.MAX_WORKBOOK_CELLS:,} cells. Save it as CSV."
        )
    cells: Rows = sheet.to_python(skip_empty_area=False)
    looks = sheet_looks(part.path, sheet.name)

    def cell_at(row: int, column: int) -> object:
        return cells[row][column] if row < len(cells) and column <= last_column else ""

    for (row, column), mask in looks.masks.items():
        if _is_exact_and_whole(cell := cell_at(row, column)):
            cells[row][column] = masked(int(_text(cell)), mask)
    spans = looks.merged
    if spans is None:
        spans = workbook.get_sheet_by_name(sheet.name, load_merged_cells=True).merged_cell_ranges
    merged = [
        ((top, left), (min(bottom, last_row), left))
        for (top, left), (bottom, _) in spans
        if min(bottom, last_row) > top and cell_at(top, left) != ""
    ]
    for (top, column), (bottom, _) in merged:
        for below in cells[top + 1 : bottom + 1]:
            below[column] = cells[top][column]
    return cells, merged


def _count_merged_amounts_once(cells: Rows, merged: list[Span], names: list[str]) -> None:
    """An amount that is merged as its customer's ID is stands for all those rows together."""
    ids = {place for place, name in enumerate(names) if is_id_name(name)}
    amounts = {
        place
        for place, name in enumerate(names)
        if says(name, SUMMED_WORDS) and not says(name, BEFORE_SEND_WORDS)
    }
    of_one_id = {(top, bottom) for (top, column), (bottom, _) in merged if column in ids}
    for (top, column), (bottom, _) in merged:
        is_number = type(cells[top][column]) in (int, float)
        if is_number and column in amounts and (top, bottom) in of_one_id:
            for row in cells[top + 1 : bottom + 1]:
                row[column] = 0


def _is_exact_and_whole(cell: object) -> bool:
    if isinstance(cell, bool) or not isinstance(cell, float | int):
        return False
    return cell % 1 == 0 and abs(cell) < LARGEST_EXACT_NUMBER


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
