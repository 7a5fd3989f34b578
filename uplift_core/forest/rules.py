"""A split is a *rule*: 256 bits, one a bin, set where the bin goes right.

Thresholds, sets of categories and the side that blanks take are all rules. A *run* is a stretch of
bins that go right, and may wrap round from the last bin to the blank one. A threshold is one run.
"""

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.compiled import inner_kernel
from uplift_core.forest.binning import BLANK, MAX_BINS

RULE_WORDS = MAX_BINS // 64
ALL_RIGHT = ~np.uint64(0)


@inner_kernel
def goes_right(rule: Ints, bin_: int) -> np.uint64:
    word, bit = np.uint64(bin_) >> np.uint64(6), np.uint64(bin_) & np.uint64(63)
    return np.uint64((rule[word] >> bit) & np.uint64(1))


@inner_kernel
def in_run(bin_: np.uint8, first: np.uint8, length: np.uint8) -> bool:
    return bool(np.uint8(bin_ - first) < length)


@inner_kernel
def next_run(rule: Ints, start: int) -> tuple[int, int]:
    """The first bin and the length of the next run, or length 0. `start` is 0 or a run's end."""
    if start == 0 and goes_right(rule, MAX_BINS - 1):
        start = _next_bin(rule, 0, False)
    first = _next_bin(rule, start, True)
    stop = _next_bin(rule, first, False)
    if first < stop == MAX_BINS:
        stop += _next_bin(rule, 0, False)
    return first % MAX_BINS, stop - first


@inner_kernel
def _next_bin(rule: Ints, start: int, right: bool) -> int:
    """The first from `start` on that goes the given way; MAX_BINS if none does."""
    for word in range(start // 64, RULE_WORDS):
        bits = rule[word] if right else ~rule[word]
        bits &= ALL_RIGHT << np.uint64(max(start - 64 * word, 0))
        if bits:
            # The lowest bit's place is the exponent of that bit as a float.
            return int(64 * word + (np.float64(bits & -bits).view(np.int64) >> 52) - 1023)
    return MAX_BINS


@inner_kernel
def write_set(order: Ints, cut: int, mostly_right: bool, rule: Ints) -> None:
    """The first `cut` bins of `order` go left. Those that it lacks follow most of the rows."""
    for word in range(RULE_WORDS):
        rule[word] = ALL_RIGHT if mostly_right else np.uint64(0)
    for position in range(len(order)):
        _send(rule, order[position], position >= cut)


@inner_kernel
def write_threshold(order: Ints, cut: int, mostly_right: bool, rule: Ints) -> None:
    """As `write_set`, for bins in rising order but for the blank one."""
    # An empty stretch of bins is cut in the middle, unless the split only parts blanks.
    last_left, next_right = int(np.int64(order[cut - 1])), int(np.int64(order[cut]))
    first_right = (last_left + next_right) // 2 + 1
    if last_left == BLANK or next_right == BLANK:
        first_right = 1 if last_left == BLANK else MAX_BINS
    for word in range(RULE_WORDS):
        left_bits = max(first_right - 64 * word, 0)
        rule[word] = ALL_RIGHT << np.uint64(left_bits) if left_bits < 64 else np.uint64(0)
    blanks_right = order[len(order) - 1] == BLANK or (order[0] != BLANK and mostly_right)
    _send(rule, BLANK, blanks_right)


@inner_kernel
def _send(rule: Ints, bin_: int, right: bool) -> None:
    bit = np.uint64(1) << np.uint64(bin_ % 64)
    rule[bin_ // 64] = rule[bin_ // 64] | bit if right else rule[bin_ // 64] & ~bit
