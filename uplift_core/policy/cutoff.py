"""Take moves best first until one would break a limit, without ever holding them all.

Histograms of the keys' digits narrow down where the cut falls. Only the moves near it are sorted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import kernel
from uplift_core.policy.blocks import Audience, Block
from uplift_core.policy.hull import Moves
from uplift_core.policy.limits import CONTACTS, FIRST_ARM, SPEND

DIGIT_BITS = 16
SORTABLE_MOVES = 200_000

Proposer = Callable[[slice, Block], Moves]


@dataclass(frozen=True)
class _Margin:
    """Moves with a key below `low` all fit, and use `used`. The cut is between here and `high`."""

    low: int
    high: int
    used: Floats


def take_best_moves(audience: Audience, propose: Proposer, room: Floats, arm: Ints) -> int | None:
    """Write the moves that fit into `arm`. Returns the limit that stopped them, if one did."""

    def proposals() -> Iterator[Moves]:
        for rows, block in audience:
            moves = propose(rows, block)
            yield moves._replace(row=moves.row + rows.start)

    margin = _find_margin(proposals, room)
    left = room - margin.used
    stopped_by = None
    marginal = []
    for moves in proposals():
        _apply(moves.row, moves.new_arm, moves.key < np.uint64(margin.low), arm)
        if margin.low < margin.high:
            marginal.append(_within(moves, margin))
        elif stopped_by is None:
            # Moves that share one key may be too many to hold, but they need no sorting.
            stopped_by = _take_in_order(_within(moves, margin), left, arm)
    return _take_in_order(Moves.joined(marginal), left, arm) if marginal else stopped_by


def _take_in_order(moves: Moves, left: Floats, arm: Ints) -> int | None:
    """Takes what the moves use out of `left`."""
    moves = moves.take(np.argsort(moves.key, kind="stable"))
    count, limit = _count_fitting(moves.old_arm, moves.new_arm, moves.spend, left)
    _apply(moves.row, moves.new_arm, np.arange(len(moves.row)) < count, arm)
    return None if limit < 0 else limit


def _find_margin(proposals: Callable[[], Iterator[Moves]], room: Floats) -> _Margin:
    top = 2**64 - 1
    margin = _Margin(0, top, np.zeros_like(room))
    if np.isinf(room).all():
        return _Margin(top, top, margin.used)
    for shift in range(64 - DIGIT_BITS, -1, -DIGIT_BITS):
        use = np.zeros((2**DIGIT_BITS, len(room)))
        counts = np.zeros(2**DIGIT_BITS, dtype=np.int64)
        for moves in proposals():
            moves = _within(moves, margin) if margin.low else moves
            digit = ((moves.key - np.uint64(margin.low)) >> np.uint64(shift)).view(np.int64)
            _add_use(digit, moves.old_arm, moves.new_arm, moves.spend, use, counts)
        filled = np.flatnonzero(counts)
        used = np.vstack([margin.used, margin.used + use[filled].cumsum(axis=0)])
        too_much = np.flatnonzero((used[1:] > room).any(axis=1))
        if len(too_much) == 0 and margin.low == 0:
            return _Margin(top, top, used[-1])
        # Summed in another order, a margin that was a hair too much may now just fit.
        place = too_much[0] if len(too_much) else len(filled) - 1
        low = margin.low + (int(filled[place]) << shift)
        margin = _Margin(low, low + (1 << shift) - 1, used[place])
        if counts[filled[place]] <= SORTABLE_MOVES:
            break
    return margin


def _within(moves: Moves, margin: _Margin) -> Moves:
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
def _count_fitting(old_arm: Ints, new_arm: Ints, spend: Floats, room: Floats) -> tuple[int, int]:
    """How many moves fit, and the limit that the next would break; if none, -1."""
    used = np.zeros_like(room)
    for move in range(len(spend)):
        _use(old_arm[move], new_arm[move], spend[move], used)
        for limit in range(len(room)):
            if used[limit] > room[limit]:
                return move, limit
    room -= used
    return len(spend), -1


@kernel
def _apply(row: Ints, new_arm: Ints, taken: Flags, arm: Ints) -> None:
    for move in range(len(row)):
        if taken[move]:
            arm[row[move]] = new_arm[move]
