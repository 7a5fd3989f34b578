"""Files of customers to score, streamed and typed as the experiment's features were."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Ints
from uplift_core.data.names import find, is_id_name, key
from uplift_core.data.notes import Note, listed, merged, quoted
from uplift_core.data.questions import Unanswered
from uplift_core.data.reading import words
from uplift_core.data.reading.cells import Cells, code_type
from uplift_core.data.reading.column import BLANK_WORDS, categorical, gaps, stray_reason
from uplift_core.data.reading.delimited import DAMAGED
from uplift_core.data.reading.forms import Parsed, parse
from uplift_core.data.reading.grid import Block, Grid, as_text
from uplift_core.data.reading.layout import UNNAMED
from uplift_core.data.reading.partitions import Partition
from uplift_core.data.reading.parts import open_part, open_parts
from uplift_core.data.source import Override, Part, Reading, Source
from uplift_core.data.table import overrides_by_column, read_table, text_series
from uplift_core.errors import InputError

ROW_NUMBER = "row"
STRAY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Chunk:
    """`start` is the place of its first row. The first chunk also has the file's own notes."""

    start: int
    ids: pd.Series
    features: pd.DataFrame
    notes: tuple[Note, ...]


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
        yield Chunk(rows, ids, features, merged(notes))
        notes, rows = (), rows + len(block)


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
        reason = "Values that the experiment did not have, read as blanks"
        note = Note.at(reason, lines[unseen], self.reading.column)
        return categorical(cells.spread(codes), self.reading.levels), (note,)


def _level_key(text: str) -> str:
    """A spreadsheet drops the leading zeros of a code such as a postcode."""
    return key(text).lstrip("0") or "0" if text.strip().isdigit() else key(text)


def _in_chunks(blocks: Iterator[Block], rows: int) -> Iterator[Block]:
    """Blocks of `rows` rows. The last waits for the end of the file, and its notes."""
    waiting: list[Block] = []
    for block in blocks:
        waiting.append(block)
        if sum(map(len, waiting)) > rows:
            rest = concatenated(waiting)
            while len(rest) > rows:
                yield Block([cells[:rows] for cells in rest.columns], rest.lines[:rows], rest.notes)
                rest = Block([cells[rows:] for cells in rest.columns], rest.lines[rows:])
            waiting = [rest]
    if not sum(map(len, waiting)):
        raise InputError("The audience has a header but no rows. It needs one row a customer.")
    yield concatenated(waiting)


def concatenated(blocks: list[Block]) -> Block:
    columns = []
    for pieces in zip(*(block.columns for block in blocks), strict=True):
        is_mixed = len({piece.type for piece in pieces}) > 1
        columns.append(pa.concat_arrays([as_text(p) if is_mixed else p for p in pieces]))
    lines = np.concatenate([block.lines for block in blocks])
    return Block(columns, lines, tuple(note for block in blocks for note in block.notes))


def _joined_grid(source: Source) -> Grid:
    """A join needs both files whole."""
    table = read_table(source)
    block = Block([column.cells().text() for column in table.columns.values()], table.lines)
    pointed = frozenset(r.column for r in table.readings if r.decimal == "point")
    return Grid(table.names, lambda: iter([block]), table.row_notes, pointed)


def read_ids(path: str, id_name: str | None, sheet: str | None = None) -> pd.Series:
    """The IDs on a list such as a suppression list, without blanks or outer spaces."""
    part = Part(path, sheet)
    grid = open_part(part)
    name = find(id_name, grid.names) if id_name else None
    if name is None:
        named = [name for name in grid.names if not name.startswith(UNNAMED)]
        likely = named if len(named) == 1 else [name for name in named if is_id_name(name)]
        if len(likely) != 1:
            raise InputError(
                f"The list has no column {quoted(id_name or ROW_NUMBER)}, only {listed(named)}. "
                "Give its ID column that name, or give a file with the IDs alone."
            )
        name = likely[0]
    place = grid.names.index(name)
    # An unknown header may be the first ID. Keeping a real header as an ID harms nobody.
    is_plain_name = is_id_name(name) and name.replace("_", "").replace(" ", "").isalpha()
    if name != find(id_name or "", grid.names) and not is_plain_name:
        grid = open_part(part, has_header=False)
    pieces = []
    for block in grid.blocks():
        if damaged := [note for note in block.notes if note.count and note.reason == DAMAGED]:
            raise InputError(f"Some IDs on the list would be lost. {damaged[0].text} Correct them.")
        pieces.append(pc.utf8_trim_whitespace(as_text(block.columns[place])))
    ids = pa.chunked_array(pieces, pa.string())
    return text_series(ids.filter(pc.not_equal(ids, "")), id_name or ROW_NUMBER)
