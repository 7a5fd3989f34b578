"""Take moves best first until one would break a limit, without ever holding them all.

Histograms of the keys' digits narrow down where the cut falls. Only the moves near it are sorted.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from uplift_core.allocation.blocks import GainBlock, GainBlocks
from uplift_core.allocation.hull import Moves
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND
from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import kernel

DIGIT_BITS = 16
SORTABLE_MOVES = 200_000

Proposer = Callable[[slice, GainBlock], Moves]


@dataclass(frozen=True)
class Margin:
    """Moves with a key below `low` all fit, and use `used`. The cut is between here and `high`."""

    low: int
    high: int
    used: Floats


@dataclass(frozen=True, eq=False)
class ReturnHistogram:
    """The moves within a margin, by one digit of their keys. Those of separate rows add up."""

    use: Floats
    counts: Ints

    @classmethod
    def of(cls, proposals: Iterable[Moves], margin: Margin, shift: int) -> "ReturnHistogram":
        use = np.zeros((2**DIGIT_BITS, len(margin.used)))
        counts = np.zeros(2**DIGIT_BITS, dtype=np.int64)
        for moves in proposals:
            moves = _within(moves, margin) if margin.low else moves
            digit = ((moves.key - np.uint64(margin.low)) >> np.uint64(shift)).view(np.int64)
            _add_use(digit, moves.old_arm, moves.new_arm, moves.spend, use, counts)
        return cls(use, counts)

    def __add__(self, other: "ReturnHistogram") -> "ReturnHistogram":
        return ReturnHistogram(self.use + other.use, self.counts + other.counts)


def take_best_moves(
    audience: GainBlocks, propose: Proposer, remaining: Floats, arm: Ints
) -> int | None:
    """Write the moves that fit into `arm`. Returns the limit that stopped them, if one did."""

    def proposals() -> Iterator[Moves]:
        for rows, block in audience:
            moves = propose(rows, block)
            yield moves._replace(row=moves.row + rows.start)

    margin = find_margin(
        lambda margin, shift: ReturnHistogram.of(proposals(), margin, shift), remaining
    )
    left = remaining - margin.used
    stopped_by = None
    marginal = []
    for moves in proposals():
        in_doubt = take_sure_moves(moves, margin, arm)
        if margin.low < margin.high:
            marginal.append(in_doubt)
        elif stopped_by is None:
            # Moves that share one key may be too many to hold, but they need no sorting.
            stopped_by = _take_in_order(in_doubt, left, arm)
    return _take_in_order(Moves.joined(marginal), left, arm) if marginal else stopped_by


def take_sure_moves(moves: Moves, margin: Margin, arm: Ints) -> Moves:
    """Write the moves ahead of the margin into `arm`. Returns those within it."""
    _apply(moves.row, moves.new_arm, moves.key < np.uint64(margin.low), arm)
    return _within(moves, margin)


def _take_in_order(moves: Moves, left: Floats, arm: Ints) -> int | None:
    """Takes what the moves use out of `left`."""
    moves = moves.take(np.argsort(moves.key, kind="stable"))
    count, limit = _count_fitting(moves.old_arm, moves.new_arm, moves.spend, left)
    _apply(moves.row, moves.new_arm, np.arange(len(moves.row)) < count, arm)
    return None if limit < 0 else limit


def find_margin(histogram: Callable[[Margin, int], ReturnHistogram], remaining: Floats) -> Margin:
    """`histogram` covers every customer, for a margin and the shift that gives the digit."""
    top = 2**64 - 1
    margin = Margin(0, top, np.zeros_like(remaining))
    if np.isinf(remaining).all():
        return Margin(top, top, margin.used)
    for shift in range(64 - DIGIT_BITS, -1, -DIGIT_BITS):
        digits = histogram(margin, shift)
        filled = np.flatnonzero(digits.counts)
        used = np.vstack([margin.used, margin.used + digits.use[filled].cumsum(axis=0)])
        too_much = np.flatnonzero((used[1:] > remaining).any(axis=1))
        if len(too_much) == 0 and margin.low == 0:
            return Margin(top, top, used[-1])
        # Summed in another order, a margin that was a hair too much may now just fit.
        place = too_much[0] if len(too_much) else len(filled) - 1
        low = margin.low + (int(filled[place]) << shift)
        margin = Margin(low, low + (1 << shift) - 1, used[place])
        if digits.counts[filled[place]] <= SORTABLE_MOVES:
            break
    return margin


def _within(moves: Moves, margin: Margin) -> Moves:
    inside = (moves.key >= np.uint64(margin.low)) & (moves.key <= np.uint64(margin.high))
    return moves.take(np.flatnonzero(inside))


@kernel
def _use(old_arm: int, new_arm: int, spend: float, use: Floats) -> None:
    use[SPEND] += spend
    use[CONTACTS] += old_arm == 0
    use[FIRST_ARM + old_arm] -= 1
    use[FIRST_ARM + new_arm] += 1


@kernel
def _add_use(
    digit: Ints, old_arm: Ints, new_arm: Ints, spend: Floats, use: Floats, counts: Ints
) -> None:
    for move in range(len(digit)):
        counts[digit[move]] += 1
        _use(old_arm[move], new_arm[move], spend[move], use[digit[move]])


@kernel
def _count_fitting(
    old_arm: Ints, new_arm: Ints, spend: Floats, remaining: Floats
) -> tuple[int, int]:
    """How many moves fit, and the limit that the next would break; if none, -1."""
    used = np.zeros_like(remaining)
    for move in range(len(spend)):
        _use(old_arm[move], new_arm[move], spend[move], used)
        for limit in range(len(remaining)):
            if used[limit] > remaining[limit]:
                return move, limit
    remaining -= used
    return len(spend), -1


@kernel
def _apply(row: Ints, new_arm: Ints, taken: Flags, arm: Ints) -> None:
    for move in range(len(row)):
        if taken[move]:
            arm[row[move]] = new_arm[move]
