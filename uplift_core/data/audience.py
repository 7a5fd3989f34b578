"""Files of customers to score, streamed and typed as the experiment's features were."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from uplift_core.arrays import Ints
from uplift_core.data.feature_reader import FeatureReader
from uplift_core.errors import InputError
from uplift_core.reading.grid import Block, Grid, as_text
from uplift_core.reading.names import find
from uplift_core.reading.notes import Note, listed, merged
from uplift_core.reading.partitions import Partition
from uplift_core.reading.parts import open_parts
from uplift_core.reading.source import Override, Reading, Source
from uplift_core.reading.table import overrides_by_column, read_table, text_series

ROW_NUMBER = "row"


@dataclass(frozen=True, eq=False)
class Chunk:
    """`start` is the place of its first row. The first chunk also has the file's own notes.

    `cells` are as the file has them, under its own names.
    """

    start: int
    ids: pd.Series
    features: pd.DataFrame
    notes: tuple[Note, ...]
    cells: Mapping[str, pa.Array]
    lines: Ints


def row_numbers(rows: Ints) -> pd.Series:
    """The IDs of a file that has none, for rows counted from 0."""
    return pd.Series(rows + 1, name=ROW_NUMBER, dtype=np.int64)


def read_chunks(
    source: Source,
    readings: Sequence[Reading],
    id_column: str | None,
    columns: Sequence[str],
    chunk_rows: int = 250_000,
) -> Iterator[Chunk]:
    """`columns` under their names in the experiment, read as `readings` say that they were."""
    grid = _joined_grid(source) if source.features else open_parts(source.parts)
    yield from _chunks(grid, source.overrides, readings, id_column, columns, chunk_rows)


def partition_chunks(
    partition: Partition,
    overrides: Sequence[Override],
    readings: Sequence[Reading],
    id_column: str | None,
    columns: Sequence[str],
    chunk_rows: int,
) -> Iterator[Chunk]:
    """One partition's share of what `read_chunks` gives for its folder."""
    grid = partition.grid()
    return _chunks(grid, overrides, readings, id_column, columns, chunk_rows, partition.start)


def _chunks(
    grid: Grid,
    overrides: Sequence[Override],
    readings: Sequence[Reading],
    id_column: str | None,
    columns: Sequence[str],
    chunk_rows: int,
    first_row: int = 0,
) -> Iterator[Chunk]:
    needed = [*([id_column] if id_column else []), *columns]
    found = {name: find(name, grid.names) for name in needed}
    if missing := [name for name in needed if found[name] is None]:
        raise InputError(
            f"The audience has no column {listed(missing)}. It needs the experiment's ID and "
            f"every feature, under the same names. It has {listed(grid.names, 30)}."
        )
    given = overrides_by_column(grid, overrides)
    trained = {reading.column: reading for reading in readings}
    readers = [FeatureReader(grid, trained[name], given[str(found[name])]) for name in columns]
    notes, rows = grid.notes, first_row
    for block in _in_chunks(grid.blocks(), chunk_rows):
        if id_column:
            cells = block.columns[grid.names.index(str(found[id_column]))]
            ids = text_series(as_text(cells), id_column)
        else:
            ids = row_numbers(np.arange(rows, rows + len(block)))
        typed, notes = {}, notes + block.notes
        for reader in readers:
            typed[reader.reading.column], own_notes = reader.read(block)
            notes += own_notes
        features = pd.DataFrame(typed, index=pd.RangeIndex(len(block)), copy=False)
        by_name = dict(zip(grid.names, block.columns, strict=True))
        yield Chunk(rows, ids, features, merged(notes), by_name, block.lines)
        notes, rows = (), rows + len(block)


def _in_chunks(blocks: Iterator[Block], rows: int) -> Iterator[Block]:
    """Blocks of `rows` rows. The last waits for the end of the file, and its notes."""
    waiting: list[Block] = []
    for block in blocks:
        waiting.append(block)
        if sum(map(len, waiting)) > rows:
            rest = Block.concatenate(waiting)
            while len(rest) > rows:
                yield Block([cells[:rows] for cells in rest.columns], rest.lines[:rows], rest.notes)
                rest = Block([cells[rows:] for cells in rest.columns], rest.lines[rows:])
            waiting = [rest]
    if not sum(map(len, waiting)):
        raise InputError("The audience has a header but no rows. It needs one row a customer.")
    yield Block.concatenate(waiting)


def _joined_grid(source: Source) -> Grid:
    """A join needs both files whole."""
    table = read_table(source)
    block = Block([column.cells().text() for column in table.columns.values()], table.lines)
    pointed = frozenset(r.column for r in table.readings if r.decimal == "point")
    return Grid(table.names, lambda: iter([block]), table.row_notes, pointed)
