"""Evening out arms, or thinning non-buyers, in the rows that models are trained on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.errors import InputError
from uplift_core.outcome import is_yes_no
from uplift_core.randomness import random_stream
from uplift_core.splits import Splitter

Rebalancing = Literal["none", "weights", "undersample", "oversample", "rare"]
METHODS: dict[Rebalancing, str] = {
    "none": "None: train on the rows as they are",
    "weights": "Weights: each arm counts the same, and no row is lost",
    "undersample": "Undersample: cut each arm to the size of the smallest",
    "oversample": "Oversample: count rows several times, until each arm matches the largest",
    "rare": "Rare outcome: thin out non-buyers, then correct the predictions back",
}
# Thinning stops when there are this many non-buyers for each buyer.
NON_BUYERS_PER_BUYER = 4


@dataclass(frozen=True, eq=False)
class Rebalanced:
    rows: Ints
    weight: Floats | None = None
    non_buyers_kept: float = 1.0

    def arm_sizes(self, arm: Ints) -> Floats:
        """Rows in each arm, or their total weight."""
        return np.bincount(arm[self.rows], self.weight).astype(float)

    def rows_lost(self, rows: int) -> int:
        return rows - int(np.count_nonzero(np.bincount(self.rows)))


def rebalance(
    method: Rebalancing, arm: Ints, y: Floats, seed: int, groups: Ints | None = None
) -> Rebalanced:
    rng, sizes, everyone = random_stream("rebalancing", seed), np.bincount(arm), np.arange(len(arm))
    if method == "none":
        return Rebalanced(everyone)
    if method == "weights":
        return Rebalanced(everyone, (sizes.mean() / sizes)[arm])
    splitter = Splitter(len(arm), groups)
    if method == "rare":
        if not is_yes_no(y):
            raise InputError("Thinning non-buyers needs a yes/no outcome. Choose another method.")
        kept = min(1.0, NON_BUYERS_PER_BUYER * y.sum() / (1 - y).sum())
        # A group's non-buyers go together, but its buyers stay, or the correction would be wrong.
        return Rebalanced(everyone[(y == 1) | (splitter.uniform(rng) < kept)], None, float(kept))
    size = sizes.min() if method == "undersample" else sizes.max()
    shuffled = splitter.shuffled(rng)
    # `resize` cuts a list short or repeats it.
    rows = np.concatenate(
        [np.resize(shuffled[arm[shuffled] == k], size) for k in range(len(sizes))]
    )
    if method == "undersample":
        return Rebalanced(np.sort(rows))
    # Real copies would fall on both sides of every inner split, where noise then passes for signal.
    return Rebalanced(everyone, np.bincount(rows).astype(float))


def correct_thinning(chances: Floats, non_buyers_kept: float) -> Floats:
    """Thinning multiplied every customer's odds by the same factor; this divides it out."""
    chances = chances.clip(0, 1)
    return non_buyers_kept * chances / (1 - chances + non_buyers_kept * chances)
