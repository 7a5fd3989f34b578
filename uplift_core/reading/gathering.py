"""Collecting a grid's blocks into typed columns, holding as little text as possible."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from uplift_core import memory
from uplift_core.arrays import Floats, Ints
from uplift_core.errors import InputError
from uplift_core.reading import limits
from uplift_core.reading.cells import Cells
from uplift_core.reading.column import (
    BLANK_WORDS,
    Column,
    float_type,
    gaps,
    spellings,
    type_column,
)
from uplift_core.reading.forms import parse
from uplift_core.reading.grid import Block, Grid, as_text
from uplift_core.reading.notes import Note
from uplift_core.reading.source import Override, Reading

PROBE_ROWS = 1_000
MANY_VALUES = 200
# At the peak of reading and checking, as benchmarks/reading.py reports it.
BYTES_PER_CELL = 10
# Text is copied when its pieces are joined.
TEXT_COPIES = 2


class TextGatherer:
    """Keeps the text, to be typed when all of it has been seen."""

    def __init__(self, repeats: bool) -> None:
        self.repeats = repeats
        self.pieces: list[Cells] = []
        self.nbytes = 0

    def add(self, cells: pa.Array) -> None:
        self.pieces.append(Cells.encode(cells) if self.repeats else Cells(as_text(cells)))
        self.nbytes += self.pieces[-1].values.nbytes

    def finish(self) -> Cells:
        pieces, self.pieces = self.pieces, []
        return Cells.concatenate(pieces)


class NumberGatherer:
    """Keeps only values, for as long as every block reads as the first rows did."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.pieces: list[Floats] = []
        self.rows = self.blanks = self.blank_words = 0
        self.gave_up = False

    def add(self, cells: pa.Array) -> None:
        if self.gave_up:
            return
        form = self.reading.decimal
        parsed = parse(cells, "number", Override(self.reading.column, decimal=form))
        if blanks := int(np.count_nonzero(np.isnan(parsed.values))):
            blank_word, stray = gaps(cells, parsed.values)
            self.blanks += blanks
            self.blank_words += int(blank_word.sum())
            self.gave_up = bool(stray.any())
            words = spellings(cells.take(np.flatnonzero(blank_word)), self.reading.blank_words)
            self.reading = replace(self.reading, blank_words=words)
        self.gave_up |= parsed.question is not None
        is_decorated = self.reading.is_decorated or parsed.is_decorated
        self.reading = replace(self.reading, decimal=parsed.form, is_decorated=is_decorated)
        self.rows += len(cells)
        # Arrow's pool hands freed memory back to the system, where small NumPy arrays would not.
        kind = pa.from_numpy_dtype(float_type(self.rows))
        self.pieces.append(pa.array(parsed.values).cast(kind, safe=False).to_numpy())

    def finish(self, grid: Grid) -> Column:
        name = self.reading.column
        pieces, self.pieces = self.pieces, []
        return Column(
            replace(self.reading, blanks=self.blanks),
            np.concatenate(pieces, dtype=float_type(self.rows)),
            cache(lambda: _read_again(grid, [name])[name]),
            (Note(BLANK_WORDS, self.blank_words, name),),
        )


def gather(grid: Grid, given: dict[str, Override]) -> tuple[dict[str, Column], Ints, list[Note]]:
    """The typed columns, each row's line, and the notes on rows."""
    notes = list(grid.notes)
    blocks = _filled(grid, notes)
    start = list(islice(blocks, 2))
    if not start:
        raise InputError("The file has a header but no rows. It needs one row a customer.")
    gatherers = {
        name: _gatherer(cells, given[name]) if len(start) > 1 else TextGatherer(repeats=True)
        for name, cells in zip(grid.names, start[0].columns, strict=True)
    }
    lines = _feed(chain(start, blocks), list(gatherers.values()))

    failed = [n for n, g in gatherers.items() if isinstance(g, NumberGatherer) and g.gave_up]
    for name in failed:
        del gatherers[name]

    def finish(name: str) -> Column:
        gatherer = gatherers[name]
        if isinstance(gatherer, NumberGatherer):
            column = gatherer.finish(grid)
        else:
            column = type_column(gatherer.finish(), given[name], lines)
        if float_type(len(lines)) is np.float32:
            pa.default_memory_pool().release_unused()
        return column

    with ThreadPoolExecutor(2) as pool:
        columns = dict(zip(gatherers, pool.map(finish, gatherers), strict=True))
    for name, cells in _read_again(grid, failed).items():
        columns[name] = type_column(cells, given[name], lines)
    return {name: columns[name] for name in grid.names}, lines, notes


def _filled(grid: Grid, notes: list[Note]) -> Iterator[Block]:
    rows, free = 0, memory.free_bytes()

    def require_room(rows: int) -> None:
        fitting = free / BYTES_PER_CELL / max(len(grid.names), 1)
        if rows > limits.MAX_TABLE_ROWS:
            raise InputError(
                f"The file has more than the limit of {limits.MAX_TABLE_ROWS:,} rows. "
                "Give a random sample of its customers."
            )
        if rows > fitting:
            raise memory.too_large(fitting, free, grid.rows)

    require_room(grid.rows or 0)
    for block in grid.blocks():
        notes.extend(block.notes)
        rows += len(block)
        require_room(rows)
        if len(block):
            yield block


def _feed(blocks: Iterator[Block], gatherers: list[TextGatherer | NumberGatherer]) -> Ints:
    """One thread converts a block while this one parses the next."""
    rows, free = 0, memory.free_bytes()

    def convert(block: Block) -> Ints:
        nonlocal rows
        for gatherer, cells in zip(gatherers, block.columns, strict=True):
            gatherer.add(cells)
        rows += len(block)
        text = TEXT_COPIES * sum(g.nbytes for g in gatherers if isinstance(g, TextGatherer))
        if text > free:
            raise memory.too_large(rows * free / text, free)
        return block.lines

    with ThreadPoolExecutor(1) as converter:
        jobs = []
        for block in blocks:
            jobs.append(converter.submit(convert, block))
            if len(jobs) > 2:
                jobs[-3].result()
        return np.concatenate([job.result() for job in jobs])


def _gatherer(cells: pa.Array, given: Override) -> TextGatherer | NumberGatherer:
    probe = Cells.encode(cells[:PROBE_ROWS])
    column = type_column(probe, given, np.arange(len(probe)))
    is_unique = len(probe.values) > 0.98 * len(probe)
    if column.reading.kind != "number" or column.question:
        return TextGatherer(repeats=not is_unique)
    # Whole numbers that may be IDs or arms keep their text, to save reading the file again.
    if column.reading.decimal or (len(probe.values) > MANY_VALUES and not is_unique):
        return NumberGatherer(column.reading)
    return TextGatherer(repeats=not is_unique)


def _read_again(grid: Grid, names: list[str]) -> dict[str, Cells]:
    gatherers = {grid.names.index(name): TextGatherer(repeats=False) for name in names}
    for block in grid.blocks() if names else ():
        for place, gatherer in gatherers.items():
            gatherer.add(block.columns[place])
    return {grid.names[place]: gatherer.finish() for place, gatherer in gatherers.items()}
