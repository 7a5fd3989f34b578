"""Which rows a tree sees. A hash of the row and the tree's seed decides, so nothing is stored."""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel, kernel


@inner_kernel
def scramble(seed: int, counter: int) -> int:
    """A uniform 32-bit draw: the finaliser of SplitMix64."""
    bits = np.uint64(seed) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(bits >> np.uint64(32))


@kernel
def rows_between(seed: int, start: int, stop: int, low: float, high: float) -> Ints:
    """The rows from `start` to `stop` whose draw, from 0 to 1, lies in [low, high)."""
    lowest, highest = int(low * 2.0**32), int(high * 2.0**32)
    rows = np.empty(stop - start + 1, np.uint32)
    found = np.uint64(0)
    for row in range(start, stop):
        draw = np.int64(scramble(seed, row))
        rows[found] = row
        found += np.uint64((draw >= lowest) & (draw < highest))
    return rows[:found]
