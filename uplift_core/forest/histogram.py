"""Counts a node's rows by bin and arm.

A row travels as one int64, its *record*: its outcome in fixed point (32 bits), its arm (5 bits)
and its place in the tree's sample (27 bits). A histogram *cell* is one int64 too: a sum above
a 25-bit count. So one addition tallies a row, and the sums are exact in any order.
"""

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import inner_kernel, kernel
from uplift_core.forest.binning import MAX_BINS

BATCH = 4  # features counted in one pass over the rows
# Padded, since a processor confuses addresses that lie a multiple of 4 KiB apart.
ROW = MAX_BINS + 8
PLACE_BITS = 27
COUNT_BITS = 25
MAX_TREE_ROWS = 2**24


@kernel
def fixed_point_scale(values: Floats) -> float:
    """The largest power of two at which each value fits a record, and their sum a cell."""
    total = largest = 1e-300
    for value in values:
        total += abs(value)
        largest = max(largest, abs(value))
    return float(2.0 ** min(np.floor(np.log2(min(2.0**37 / total, 2.0**30 / largest))), 900))


@kernel
def make_records(values: Floats, arm: Ints, scale: float) -> Ints:
    records = np.empty(len(values), np.int64)
    for place in range(len(values)):
        fixed = np.int64(np.rint(values[place] * scale))
        records[place] = (fixed << 32) | (np.int64(arm[place]) << PLACE_BITS) | place
    return records


@inner_kernel
def place_of(record: int) -> np.uint64:
    return np.uint64(record & (2**PLACE_BITS - 1))


@inner_kernel
def arm_of(record: int) -> np.uint64:
    return np.uint64((record >> PLACE_BITS) & 31)


@inner_kernel
def as_cell(record: int) -> int:
    return ((record >> 32) << COUNT_BITS) + 1


@inner_kernel
def count_of(cell: int) -> int:
    return cell & (2**COUNT_BITS - 1)


@inner_kernel
def sum_of(cell: int) -> int:
    return cell >> COUNT_BITS


@inner_kernel
def count_rows(records: Ints, columns: Ints, features: Ints, cells: Ints) -> None:
    """Fill in the (arms, BATCH, ROW) cells, for the BATCH features given."""
    # A tuple stays in registers; the array might be changed by any write to `cells`.
    batch = (columns[features[0]], columns[features[1]], columns[features[2]], columns[features[3]])
    flat = cells.flat
    for cell in range(cells.size):
        flat[cell] = 0
    for record in records:
        place, cell = place_of(record), as_cell(record)
        bins = (batch[0][place], batch[1][place], batch[2][place], batch[3][place])
        # Indexed by hand, so that the strides are constants.
        start = arm_of(record) * np.uint64(BATCH * ROW)
        for slot in range(BATCH):
            flat[start + bins[slot] + np.uint64(slot * ROW)] += cell


@inner_kernel
def weigh_rows(records: Ints, columns: Ints, features: Ints, weight: Floats, mass: Floats) -> None:
    for cell in range(mass.size):
        mass.flat[cell] = 0.0
    for record in records:
        place, arm = place_of(record), arm_of(record)
        for slot in range(BATCH):
            mass[arm, slot, columns[features[slot], place]] += weight[place]


@inner_kernel
def subtract(whole: np.ndarray, part: np.ndarray) -> None:
    for cell in range(whole.size):
        whole.flat[cell] -= part.flat[cell]
