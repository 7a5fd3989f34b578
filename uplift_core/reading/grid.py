"""The form that every file format is brought into: named columns of cells, block by block."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Ints
from uplift_core.randomness import random_stream
from uplift_core.reading.notes import Note, NoteCode

BLOCK_ROWS = 65_536
LOST_DIGITS = "Numbers so long that their last digits may have been lost"


@dataclass(frozen=True)
class Block:
    """Columns are text without nulls, or float64 where the file itself stores fractions."""

    columns: list[pa.Array]
    lines: Ints
    notes: tuple[Note, ...] = ()

    @classmethod
    def concatenate(cls, blocks: Sequence["Block"]) -> "Block":
        notes = tuple(note for block in blocks for note in block.notes)
        filled = [block for block in blocks if len(block)] or blocks[:1]
        if len(filled) == 1:
            return replace(filled[0], notes=notes)
        columns = []
        for pieces in zip(*(block.columns for block in filled), strict=True):
            is_mixed = len({piece.type for piece in pieces}) > 1
            columns.append(pa.concat_arrays([as_text(p) if is_mixed else p for p in pieces]))
        return cls(columns, np.concatenate([block.lines for block in filled]), notes)

    def __len__(self) -> int:
        return len(self.lines)

    def without(self, rows: Flags, reason: str, code: NoteCode | None = None) -> "Block":
        if not rows.any():
            return self
        kept = pa.array(~rows)
        columns = [column.filter(kept) for column in self.columns]
        note = Note.at(reason, self.lines[rows], code=code)
        return Block(columns, self.lines[~rows], (*self.notes, note))


@dataclass(frozen=True)
class Grid:
    """`blocks()` reads the file from the start each time it is called.

    stored_numbers   columns that the file holds as numbers, so their decimal mark is not in doubt
    rows             how many there are, if the file states it
    """

    names: list[str]
    blocks: Callable[[], Iterator[Block]]
    notes: tuple[Note, ...] = ()
    stored_numbers: frozenset[str] = frozenset()
    rows: int | None = None

    def sampled(self, share: float) -> "Grid":
        """The same rows at every reading."""

        def blocks() -> Iterator[Block]:
            random = random_stream("sampled rows")
            for block in self.blocks():
                outside = random.random(len(block)) >= share
                yield block.without(outside, "Rows outside the sample", "outside_sample")

        rows = self.rows and round(self.rows * share)
        return self if share == 1 else replace(self, blocks=blocks, rows=rows)


def as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_string(cells.type):
        return cells
    if pa.types.is_floating(cells.type):
        # Whole numbers may be IDs, and would otherwise be written with an exponent.
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        whole = pc.if_else(is_whole, cells, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(whole, pc.if_else(pc.is_nan(cells), "", cells.cast(pa.string())), "")
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    return cells.cast(pa.string()).fill_null("")


def flags(mask: pa.Array) -> Flags:
    return mask.to_numpy(zero_copy_only=False)
