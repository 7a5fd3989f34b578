"""One sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from uplift_core.data import limits
from uplift_core.data.names import require
from uplift_core.data.notes import Note, listed, quoted
from uplift_core.data.questions import Question, Unanswered
from uplift_core.data.reading import files, layout
from uplift_core.data.reading.grid import Block, Grid
from uplift_core.data.source import Part
from uplift_core.errors import InputError

FEWEST_TABLE_ROWS = 10
LARGEST_EXACT_NUMBER = 1e15
LOST_DIGITS = "Numbers so long that Excel may have lost digits"


def sheet_names(path: str) -> list[str]:
    """A workbook's sheets, or nothing for any other file."""
    if files.file_format(path) != "workbook":
        return []
    with files.explaining_failure(path, CalamineError), Path(path).open("rb") as file:
        return CalamineWorkbook.from_filelike(file).sheet_names


def filled_sheets(part: Part, hidden: bool = False) -> list[str]:
    """The visible sheets that hold any cell, or else the hidden ones. Other files have none."""
    if files.file_format(part.path) != "workbook":
        return []
    with files.explaining_failure(part.path, CalamineError), Path(part.path).open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
        return [name for name in _names(workbook, hidden) if _sheet(workbook, name).height]


def _names(workbook: CalamineWorkbook, hidden: bool = False) -> list[str]:
    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.visible != SheetVisibleEnum.Visible) == hidden
    ]


def read_sheet(path: str, wanted: str | None, has_header: bool = True) -> Grid:
    with files.explaining_failure(path, CalamineError), Path(path).open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
        if wanted is None:
            sheet = _only_table(workbook, path)
        else:
            sheet = _sheet(workbook, require(wanted, workbook.sheet_names, "sheet"))
        cells = _cells(sheet)
    start = [[_text(cell) for cell in row] for row in cells[: layout.SAMPLE_ROWS]]
    position = layout.header_position(start)
    header = start[position] if has_header else [""] * len(start[position])
    names, notes = layout.column_names(header)
    notes += layout.title_notes(start, position)
    if wanted is None:
        others = len(workbook.sheet_names) - 1
        notes += (Note(f"Sheets other than {quoted(sheet.name)}, not read", others),)

    body = cells[position + has_header :]
    columns, stored_numbers = [], set()
    for place, name in enumerate(names):
        column = [row[place] for row in body]
        columns.append(pa.array([_text(cell) for cell in column], pa.string()))
        numbers = [cell for cell in column if isinstance(cell, float)]
        if any(not number.is_integer() for number in numbers):
            stored_numbers.add(name)
        rounded = sum(abs(number) >= LARGEST_EXACT_NUMBER for number in numbers)
        notes += (Note(LOST_DIGITS, rounded, name),)
    lines = np.arange(len(body), dtype=np.int32) + position + has_header + 1

    def blocks() -> Iterator[Block]:
        yield layout.only_customers(Block(columns, lines), header)

    return Grid(names, blocks, notes, frozenset(stored_numbers))


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _only_table(workbook: CalamineWorkbook, path: str) -> CalamineSheet:
    sheets = [_sheet(workbook, name) for name in _names(workbook) or workbook.sheet_names]
    filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    tables = [s for s in filled if s.height >= FEWEST_TABLE_ROWS and s.width > 1] or filled
    if len(tables) == 1:
        return tables[0]
    choices = tuple(sheet.name for sheet in tables)
    text = f"{files.label(path)} has several sheets: {listed(choices)}. Which one should be read?"
    raise Unanswered(Question("sheet", text, choices))


def _cells(sheet: CalamineSheet) -> list[list[object]]:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > limits.MAX_WORKBOOK_CELLS:
        raise InputError(
            f"The sheet {quoted(sheet.name)} spans more than the limit of "
            f"{limits.MAX_WORKBOOK_CELLS:,} cells. Save it as CSV."
        )
    return [list(row) for row in sheet.to_python(skip_empty_area=False)]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)
