"""The customers to allocate among, a block at a time, so that they need never all be in memory."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from uplift_core.arrays import Floats
from uplift_core.errors import InputError

Hashes = NDArray[np.uint64]

BLOCK_ROWS = 65_536


def tiebreak_of(ids: pd.Series, seed: int) -> Hashes:
    """A number for each ID that looks random and depends only on the ID and the seed."""
    salt = np.frombuffer(hashlib.sha256(str(seed).encode()).digest()[:8], dtype="<u8")
    of_id = pd.util.hash_array(ids.to_numpy(), categorize=False)
    return np.asarray(pd.util.hash_array(of_id ^ salt))


@dataclass(frozen=True, eq=False)
class GainBlock:
    """Column 0 is the control, which gains and spends nothing whatever it holds.

    gain       (rows, arms) predicted profit over sending nothing, after costs
    cost       (rows, arms) expected spend; a prediction below zero counts as zero
    tiebreak   (rows,) from `tiebreak_of`; among equals, the lowest is served first
    """

    gain: Floats
    cost: Floats
    tiebreak: Hashes

    def __len__(self) -> int:
        return len(self.gain)

    def __getitem__(self, rows: slice) -> "GainBlock":
        return GainBlock(self.gain[rows], self.cost[rows], self.tiebreak[rows])

    def __post_init__(self) -> None:
        if self.gain.shape != self.cost.shape or self.tiebreak.shape != self.gain.shape[:-1]:
            raise ValueError("gain and cost must be (rows, arms), and tiebreak (rows,)")
        if self.tiebreak.dtype != np.uint64:
            raise TypeError("tiebreak must hold uint64 hashes, as from `tiebreak_of`")

    def contiguous(self) -> "GainBlock":
        """In the one layout that the kernels are compiled for."""
        gain = np.ascontiguousarray(self.gain, dtype=np.float64)
        return GainBlock(gain, np.ascontiguousarray(self.cost, dtype=np.float64), self.tiebreak)

    def require_finite(self) -> None:
        if not (np.isfinite(self.gain).all() and np.isfinite(self.cost).all()):
            raise InputError(
                "Some customers' expected gain or cost is blank. "
                "Check the costs, and that every customer has a value."
            )


@dataclass(frozen=True, eq=False)
class GainBlocks:
    """Blocks recut to one size, so that sums round the same way however they arrive."""

    source: Iterable[GainBlock]
    rows: int
    arms: int

    @classmethod
    def of(cls, source: Iterable[GainBlock]) -> "GainBlocks":
        if isinstance(source, Iterator):
            raise TypeError("blocks are read several times, so a one-off iterator will not do")
        rows = arms = 0
        for block in source:
            block.require_finite()
            rows += len(block)
            arms = block.gain.shape[1]
        return cls(source, rows, arms)

    def __iter__(self) -> Iterator[tuple[slice, GainBlock]]:
        """Each block, with its place among all the rows."""
        start = stop = 0
        pieces = []
        for block in self.source:
            while len(block):
                wanted = start + BLOCK_ROWS - stop
                pieces.append(block[:wanted])
                stop += len(pieces[-1])
                block = block[wanted:]
                if stop - start == BLOCK_ROWS or stop == self.rows:
                    yield slice(start, stop), _joined(pieces)
                    start, pieces = stop, []
        if stop != self.rows:
            raise ValueError("the blocks changed between two readings")


def _joined(pieces: list[GainBlock]) -> GainBlock:
    if len(pieces) == 1:
        return pieces[0].contiguous()
    return GainBlock(
        np.concatenate([piece.gain for piece in pieces]),
        np.concatenate([piece.cost for piece in pieces]),
        np.concatenate([piece.tiebreak for piece in pieces]),
    ).contiguous()
