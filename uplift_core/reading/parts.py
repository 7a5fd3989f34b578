"""Any file as a grid, and several of them stacked into one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from uplift_core.errors import InputError
from uplift_core.reading import files
from uplift_core.reading.delimited import read_delimited
from uplift_core.reading.grid import Block, Grid
from uplift_core.reading.lakehouse import refuse_lakehouse_table
from uplift_core.reading.locales import Agreement, agree_on_forms
from uplift_core.reading.names import find, key, unused
from uplift_core.reading.notes import Note, quoted
from uplift_core.reading.parquet import read_parquet
from uplift_core.reading.partitions import read_partitions
from uplift_core.reading.source import Override, Part
from uplift_core.reading.workbook import read_sheet

PART_COLUMN = "arm"


def open_part(part: Part, has_header: bool = True) -> Grid:
    kind = files.file_format(part)
    if kind == "workbook":
        return read_sheet(part, has_header)
    if part.sheet is not None:
        raise InputError(
            f"{part.label} is not a workbook, so it has no sheet {quoted(part.sheet)}. "
            "Leave the sheet out, or give the workbook."
        )
    if kind == "parquet":
        file = Path(part.path).resolve()
        refuse_lakehouse_table(file, [file])
        return read_parquet(part)
    if kind == "partitions":
        return read_partitions(part.path)
    return read_delimited(part, has_header)


def open_parts(parts: Sequence[Part]) -> Grid:
    return open_part(parts[0]) if len(parts) == 1 else stack(parts, ())[0]


def stack(parts: Sequence[Part], overrides: Sequence[Override]) -> tuple[Grid, Agreement]:
    """Columns are matched by name. The last column says which part each row came from."""
    labels = [part.arm or part.sheet or part.stem for part in parts]
    if len({key(label) for label in labels}) == 1:
        raise InputError("The stacked files have the same name. Give each one its arm's name.")
    grids = [open_part(part) for part in parts]
    names: list[str] = []
    for grid in grids:
        names += [name for name in grid.names if find(name, names) is None]
    agreement = agree_on_forms(grids, labels, by_column(overrides, names))
    grids = agreement.grids
    own_names = [[find(name, grid.names) for name in names] for grid in grids]

    def blocks() -> Iterator[Block]:
        for grid, label, own in zip(grids, labels, own_names, strict=True):
            for block in grid.blocks():
                cells: dict[str | None, pa.Array] = {None: pa.repeat("", len(block))}
                cells.update(zip(grid.names, block.columns, strict=True))
                columns = [*(cells[name] for name in own), pa.repeat(label, len(block))]
                yield Block(columns, block.lines, in_part(block.notes, label))

    notes: tuple[Note, ...] = ()
    stored_numbers = set()
    for grid, label, own in zip(grids, labels, own_names, strict=True):
        notes += in_part(grid.notes, label)
        for name, own_name in zip(names, own, strict=True):
            if own_name is None:
                notes += (Note("Stacked parts without this column, left blank", 1, name),)
            elif own_name in grid.stored_numbers:
                stored_numbers.add(name)
    names.append(unused(PART_COLUMN, names))
    return Grid(names, blocks, notes, frozenset(stored_numbers)), agreement


def by_column(overrides: Sequence[Override], names: Sequence[str]) -> dict[str, Override]:
    given = {find(override.column, names): override for override in overrides}
    return {name: replace(given.get(name, Override(name)), column=name) for name in names}


def in_part(notes: Sequence[Note], label: str) -> tuple[Note, ...]:
    def placed(note: Note) -> str:
        where = quoted(label)
        return f"{where}: {note.reason}" if note.is_remark else f"{note.reason}, in {where}"

    return tuple(replace(note, reason=placed(note)) for note in notes)
