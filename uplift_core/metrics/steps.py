"""Sort rows by score into steps: runs of tied rows, which nothing ever separates."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel

Value = TypeVar("Value", bound=np.generic)


@dataclass(frozen=True, eq=False)
class Steps:
    order: Ints  # (rows,) row numbers, highest score first
    ends: Ints  # (steps,) the rows of step j are order[ends[j - 1] : ends[j]]

    @classmethod
    def of(cls, score: Floats) -> "Steps":
        """Sorting plain integers is several times faster than `argsort`.

        So each row's number replaces the last bits of its score, and the few rows that differ
        only in those bits are put right afterwards.
        """
        score = np.ascontiguousarray(score, dtype=np.float64)
        row_mask = (1 << len(score).bit_length()) - 1
        keys = np.empty(len(score), dtype=np.int64)
        _pack(score.view(np.int64), row_mask, keys)
        keys.sort()
        order = keys & row_mask
        ends = np.empty_like(order)
        count = _settle_ties(keys, row_mask, score, order, ends)
        return cls(order, ends[:count])

    @classmethod
    def within_folds(cls, score: Floats, fold: Ints) -> "Steps":
        """Order rows by their place in their own fold. Tied rows share their middle place."""
        place = np.empty(len(score))
        for number in np.flatnonzero(np.bincount(fold)):
            rows = np.flatnonzero(fold == number)
            steps = cls.of(score[rows])
            place[rows] = steps.to_rows((steps.ends - steps.sizes / 2) / len(rows))
        return cls.of(-place)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.ends, prepend=0)

    def to_rows(self, values: NDArray[Value]) -> NDArray[Value]:
        """Hand each step's value to its rows, in the rows' own order."""
        spread = np.empty(len(self.order), dtype=values.dtype)
        spread[self.order] = np.repeat(values, self.sizes)
        return spread


@kernel
def _pack(score_bits: Ints, row_mask: int, keys: Ints) -> None:
    for row in range(len(keys)):
        magnitude = score_bits[row] & 0x7FFF_FFFF_FFFF_FFFF
        falling = magnitude if score_bits[row] < 0 else -magnitude
        keys[row] = (falling & ~row_mask) | row


@kernel
def _settle_ties(keys: Ints, row_mask: int, score: Floats, order: Ints, ends: Ints) -> int:
    """Sort each run of equal leading bits by the full score, and record where steps end."""
    count = 0
    start = 0
    while start < len(keys):
        stop = start + 1
        while stop < len(keys) and (keys[stop] ^ keys[start]) & ~row_mask == 0:
            stop += 1
        all_tied = True
        for place in range(start + 1, stop):
            all_tied &= score[order[place]] == score[order[start]]
        if not all_tied:
            run = order[start:stop].copy()
            ranks = np.argsort(-score[run])
            for offset in range(len(run)):
                order[start + offset] = run[ranks[offset]]
            for place in range(start + 1, stop):
                if score[order[place]] != score[order[place - 1]]:
                    ends[count] = place
                    count += 1
        ends[count] = stop
        count += 1
        start = stop
    return count
