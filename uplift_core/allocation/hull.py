"""Each customer's worthwhile moves, from cheaper offers to dearer ones."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from uplift_core.allocation.blocks import GainBlock, Hashes
from uplift_core.allocation.limits import CONTACTS, FIRST_ARM, SPEND
from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import kernel


class Moves(NamedTuple):
    """Changes of arm. Taken by rising `key`, a customer's moves come in their own order."""

    row: Ints
    old_arm: Ints
    new_arm: Ints
    spend: Floats
    key: Hashes

    @classmethod
    def joined(cls, parts: Sequence["Moves"]) -> "Moves":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def take(self, which: Ints | Flags | slice) -> "Moves":
        columns: list[Any] = [column[which] for column in self]
        return Moves(*columns)


def move_keys(priority: Floats, tiebreak: Hashes) -> Hashes:
    """One integer that sorts by falling priority (zero or more), then by the tie-break."""
    with np.errstate(over="ignore"):
        falling = ~priority.astype(np.float32).view(np.uint32)
    return (falling.astype(np.uint64) << np.uint64(32)) | (tiebreak >> np.uint64(32))


def hull_moves(
    block: GainBlock, arm: Ints, remaining: Floats, hurdle: float, by_return: bool
) -> Moves:
    """Moves from each row's `arm` to offers that have room.

    `by_return` follows the upper-left hull of (cost, gain) and ranks by gain per cost.
    Otherwise money is no object: one move to the best offer, ranked by its gain.
    """
    most = len(block) * (block.gain.shape[1] - 1)
    row = np.empty(most, dtype=np.int64)
    old_arm, new_arm = np.empty((2, most), dtype=np.int8)
    spend, priority = np.empty((2, most))
    count = _climb(
        block.gain,
        block.cost,
        arm,
        remaining,
        hurdle,
        by_return,
        row,
        old_arm,
        new_arm,
        spend,
        priority,
    )
    key = move_keys(priority[:count], block.tiebreak[row[:count]])
    return Moves(row[:count], old_arm[:count], new_arm[:count], spend[:count], key)


@kernel
def _climb(
    gain: Floats,
    cost: Floats,
    start_arm: Ints,
    remaining: Floats,
    hurdle: float,
    by_return: bool,
    rows: Ints,
    old_arms: Ints,
    new_arms: Ints,
    spends: Floats,
    priorities: Floats,
) -> int:
    count = 0
    for row in range(len(gain)):
        arm = int(start_arm[row])
        if arm == 0 and remaining[CONTACTS] < 1:
            continue
        held_gain = gain[row, arm] if arm else 0.0
        held_cost = max(cost[row, arm], 0.0) if arm else 0.0
        affordable = held_cost + remaining[SPEND]
        last_priority = np.inf
        while True:
            best, best_priority, best_cost = 0, 0.0, 0.0
            for offer in range(1, gain.shape[1]):
                offer_cost = max(cost[row, offer], 0.0)
                more_gain = gain[row, offer] - held_gain
                more_cost = offer_cost - held_cost
                if more_gain <= 0 or more_gain <= hurdle * more_cost:
                    continue
                if remaining[FIRST_ARM + offer] < 1 or offer_cost > affordable:
                    continue
                if by_return:
                    priority = more_gain / more_cost if more_cost > 0 else np.inf
                else:
                    priority = more_gain - hurdle * more_cost
                if priority > best_priority or (
                    priority == best_priority and offer_cost < best_cost
                ):
                    best, best_priority, best_cost = offer, priority, offer_cost
            if best == 0:
                break
            # Rounding must not let a later move overtake the one that it builds on.
            last_priority = min(last_priority, best_priority)
            rows[count] = row
            old_arms[count] = arm
            new_arms[count] = best
            spends[count] = best_cost - held_cost
            priorities[count] = last_priority
            count += 1
            arm, held_gain, held_cost = best, gain[row, best], best_cost
    return count
