"""Rows for the checks that learn nothing more from millions than from thousands."""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.randomness import random_stream


def sample_rows(rows: int, size: int) -> Ints:
    """One row at random from each of `size` equal stretches, so no pattern in the order matters."""
    if rows <= size:
        return np.arange(rows)
    starts = np.arange(size + 1) * rows // size
    return random_stream("checked rows").integers(starts[:-1], starts[1:])
