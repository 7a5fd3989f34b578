"""Which rows a tree sees. A hash of the row, or of its group, and the tree's seed decides."""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel, kernel

DRAWS = 2**31
RUN = 1_024


@inner_kernel
def scramble(seed: int, counter: int) -> int:
    """A uniform 32-bit draw: the finaliser of SplitMix64."""
    bits = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits >> np.uint64(32)))


@kernel
def rows_between(
    seed: int, start: int, stop: int, low: float, high: float, groups: Ints | None = None
) -> Ints:
    """The rows from `start` to `stop` whose draw, from 0 to 1, lies in [low, high).

    The rows of a group share one draw.
    """
    lowest, span = np.uint32(low * DRAWS), np.uint32(int(high * DRAWS) - int(low * DRAWS))
    key = np.uint32(scramble(seed, 0))
    rows, chosen = np.empty(stop - start + 1, np.uint32), np.empty(RUN, np.uint8)
    found = np.uint64(0)
    for first in range(start, stop, RUN):
        # Drawing is kept apart from listing, so that it vectorises.
        if groups is None:
            for step in range(RUN):
                chosen[step] = np.uint32(_row_draw(key, np.uint32(first + step)) - lowest) < span
        else:
            for step, group in enumerate(groups[first : min(first + RUN, stop)]):
                chosen[step] = np.uint32(_row_draw(key, np.uint32(group)) - lowest) < span
        for step in range(min(RUN, stop - first)):
            rows[found] = first + step
            found += chosen[step]
    return rows[:found]


@kernel
def halve(seed: int, rows: Ints) -> tuple[Ints, Ints]:
    """Two random halves, each in order: a coin parts each pair of neighbours."""
    key, pairs = np.uint32(scramble(seed, 1)), len(rows) // 2
    first, second = np.empty(pairs, np.uint32), np.empty(len(rows) - pairs, np.uint32)
    for pair in range(pairs):
        one, other = rows[2 * pair], rows[2 * pair + 1]
        is_heads = _row_draw(key, np.uint32(pair)) < DRAWS // 2
        first[pair], second[pair] = (one, other) if is_heads else (other, one)
    if len(rows) % 2:
        second[pairs] = rows[-1]
    return first, second


@inner_kernel
def _row_draw(key: np.uint32, row: np.uint32) -> np.uint32:
    """Uniform below DRAWS: the finaliser of MurmurHash3, in 32 bits throughout."""
    bits = np.uint32(np.uint32(row * np.uint32(0x9E3779B9)) ^ key)
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits >> np.uint32(1))
