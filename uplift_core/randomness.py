"""Random draws that cannot fall in step with the user's own.

Arms are often drawn, and test data simulated, from NumPy's seed 0. Rows that are picked with the
same seed are picked by their arm, or by whatever else was drawn first.
"""

import zlib

import numpy as np

from uplift_core.arrays import Ints


def random_stream(purpose: str, seed: int = 0) -> np.random.Generator:
    """Independent of `default_rng(seed)`, and of every other purpose's stream."""
    return np.random.default_rng([zlib.crc32(f"liftboard {purpose}".encode()), seed])


def sample_rows(rows: int, size: int) -> Ints:
    """One row at random from each of `size` equal stretches, so no pattern in the order matters."""
    if rows <= size:
        return np.arange(rows)
    starts = np.arange(size + 1) * rows // size
    return random_stream("checked rows").integers(starts[:-1], starts[1:])
