"""Files of customers to score, streamed and typed as the experiment's features were."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Ints
from uplift_core.errors import InputError
from uplift_core.reading import words
from uplift_core.reading.cells import Cells, code_type
from uplift_core.reading.column import BLANK_WORDS, categorical, gaps, stray_reason
from uplift_core.reading.forms import Parsed, parse
from uplift_core.reading.grid import Block, Grid, as_text
from uplift_core.reading.names import find, key
from uplift_core.reading.notes import Note, listed, merged, quoted
from uplift_core.reading.partitions import Partition
from uplift_core.reading.parts import open_parts
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Override, Reading, Source
from uplift_core.reading.table import overrides_by_column, read_table, text_series

STRAY_SHARE = 0.1
UNKNOWN_VALUES = "Values that the experiment did not have, read as blanks"


class FeatureReader:
    """Reads one feature from each block, keeping to the form that the file's evidence settles."""

    def __init__(self, grid: Grid, reading: Reading, given: Override) -> None:
        self.grid = grid
        self.reading = reading
        self.given = replace(given, kind=reading.kind)
        self.place = grid.names.index(given.column)
        self.codes = {_level_key(level): code for code, level in enumerate(reading.levels)}
        self.codes |= {key(level): code for code, level in enumerate(reading.levels)}

    def read(self, block: Block) -> tuple[np.ndarray | pd.Categorical, tuple[Note, ...]]:
        cells = block.columns[self.place]
        if self.reading.kind == "category":
            return self._categories(Cells.encode(cells), block.lines)
        distinct = Cells(cells) if self.reading.kind == "number" else Cells.encode(cells)
        values = self._parse(distinct.values)
        blank_word, stray = map(distinct.spread, gaps(distinct.values, values))
        if stray.sum() > max(1, STRAY_SHARE * len(block)):
            first = int(np.argmax(stray))
            raise InputError(
                f"In the experiment {quoted(self.reading.column)} held values such as "
                f"{listed(self.reading.examples)}, but the audience has {quoted(cells[first])} on "
                f"line {block.lines[first]}, and many like it. Export the column in the same way."
            )
        name = self.reading.column
        unreadable = Note.at(stray_reason(self.reading.kind), block.lines[stray], name)
        notes = Note(BLANK_WORDS, int(blank_word.sum()), name), unreadable
        return distinct.spread(values.astype(np.float32)), notes

    def _parse(self, cells: pa.Array) -> np.ndarray:
        parsed = parse(cells, self.reading.kind, self.given)
        if parsed.question:
            self._keep_form(self._search_for_evidence(parsed))
            return parse(cells, self.reading.kind, self.given).values
        self._keep_form(parsed)
        if self.reading.kind == "yes_no" and np.isnan(parsed.values).any():
            # A count that was never above one in the experiment is still a count.
            numbers = parse(cells, "number", self.given).values
            return np.where(np.isnan(parsed.values), numbers, parsed.values)
        return parsed.values

    def _search_for_evidence(self, doubtful: Parsed) -> Parsed:
        for block in self.grid.blocks():
            parsed = parse(pc.unique(block.columns[self.place]), self.reading.kind, self.given)
            if parsed.form:
                return parsed
        assert doubtful.question
        raise Unanswered(doubtful.question)

    def _keep_form(self, parsed: Parsed) -> None:
        setting = "date_order" if self.reading.kind == "date" else "decimal"
        if parsed.form:
            self.given = replace(self.given, **{setting: parsed.form})

    def _categories(self, cells: Cells, lines: Ints) -> tuple[pd.Categorical, tuple[Note]]:
        codes = np.array(
            [
                self.codes.get(key(text), self.codes.get(_level_key(text), -1))
                for text in cells.values.to_pylist()
            ],
            code_type(len(self.reading.levels)),
        )
        unseen = cells.spread((codes < 0) & ~words.is_among(cells.values, words.BLANKS))
        note = Note.at(UNKNOWN_VALUES, lines[unseen], self.reading.column, "unknown_values")
        return categorical(cells.spread(codes), self.reading.levels), (note,)


def _level_key(text: str) -> str:
    """A spreadsheet drops the leading zeros of a code such as a postcode."""
    return key(text).lstrip("0") or "0" if text.strip().isdigit() else key(text)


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
