"""The form that every file format is brought into: named columns of cells, block by block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Ints
from uplift_core.data.notes import Note

BLOCK_ROWS = 65_536


@dataclass(frozen=True)
class Block:
    """Columns are text without nulls, or float64 where the file itself stores fractions."""

    columns: list[pa.Array]
    lines: Ints
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.lines)

    def without(self, rows: Flags, reason: str) -> "Block":
        if not rows.any():
            return self
        kept = pa.array(~rows)
        columns = [column.filter(kept) for column in self.columns]
        return Block(columns, self.lines[~rows], (*self.notes, Note.at(reason, self.lines[rows])))


@dataclass(frozen=True)
class Grid:
    """`blocks()` reads the file from the start each time it is called.

    stored_numbers   columns that the file holds as numbers, so their decimal mark is not in doubt
    """

    names: list[str]
    blocks: Callable[[], Iterator[Block]]
    notes: tuple[Note, ...] = ()
    stored_numbers: frozenset[str] = frozenset()

    def sampled(self, share: float) -> "Grid":
        """The same rows at every reading."""

        def blocks() -> Iterator[Block]:
            random = np.random.default_rng(0)
            for block in self.blocks():
                yield block.without(random.random(len(block)) >= share, "Rows outside the sample")

        return self if share == 1 else replace(self, blocks=blocks)


def as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_string(cells.type):
        return cells
    if pa.types.is_floating(cells.type):
        # Whole numbers may be IDs, and would otherwise be written with an exponent.
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        whole = pc.if_else(is_whole, cells, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(whole, pc.if_else(pc.is_nan(cells), "", cells.cast(pa.string())), "")
    return cells.cast(pa.string()).fill_null("")


def flags(mask: pa.Array) -> Flags:
    return mask.to_numpy(zero_copy_only=False)
