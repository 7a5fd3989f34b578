"""Random draws that depend on a customer's ID, and not on the order of the rows."""

from enum import IntEnum

import numpy as np
import pandas as pd

from uplift_core.allocation.blocks import Hashes, tiebreak_of
from uplift_core.arrays import Floats


class Purpose(IntEnum):
    """The first three are a campaign's, and the rest are for training on a cluster."""

    HOLD_OUT = 0
    SLICE = 1
    SLICE_ARM = 2
    JUDGED = 100
    SHARD = 101
    KEPT = 102


def hash_uniform(tiebreak: Hashes, seed: int, purpose: Purpose) -> Floats:
    """From 0 to below 1, and independent of every other purpose's draw."""
    salt = tiebreak_of(pd.Series([purpose.value]), seed)
    return np.asarray((pd.util.hash_array(tiebreak ^ salt) >> np.uint64(11)) / 2.0**53)
