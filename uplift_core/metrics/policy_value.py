"""Doubly robust (AIPW) scores, and a policy's choices among them."""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import kernel


def aipw_scores(expected: Floats, arm: Ints, realised: Floats, propensity: Floats) -> Floats:
    """(rows, arms): for each customer, an unbiased guess of the result under each arm.

    `expected` must come from a model that never saw the row.
    """
    scores = np.array(expected, np.float64, order="F")
    surprise = (realised - Choice(arm).collect(scores)) / propensity
    for number, column in enumerate(scores.T):
        column += surprise * (arm == number)
    return scores


@dataclass(frozen=True, eq=False)
class Choice:
    """An arm for each row or, for a policy blind to the customer, a share of each arm."""

    arm: Ints | None = None
    mix: Floats | None = None

    @classmethod
    def everyone(cls, arm: int, arms: int) -> "Choice":
        return cls(mix=np.eye(arms)[arm])

    def shares(self, arms: int) -> Floats:
        if self.arm is None:
            return np.asarray(self.mix)
        return np.array([np.count_nonzero(self.arm == arm) for arm in range(arms)]) / len(self.arm)

    def gets(self, arm: int, rows: int) -> Floats:
        """Each row's chance of being given `arm`."""
        if self.arm is None:
            return np.full(rows, np.asarray(self.mix)[arm])
        return (self.arm == arm).astype(float)

    def collect(self, scores: Floats) -> Floats:
        """Each row's score at its choice."""
        if self.arm is not None:
            arm = self.arm.astype(np.uint8)
            # The kernel does not check its indices, and the arms may come from a file.
            if len(arm) != len(scores) or arm.max(initial=0) >= scores.shape[1]:
                raise ValueError("The choices do not fit the scores.")
            return _pick(np.require(scores.T, np.float64, ["C", "W"]), arm)
        mix = np.asarray(self.mix)
        return scores[:, mix.argmax()] if mix.max() == 1 else np.asarray(scores @ mix)


@kernel
def _pick(by_arm: Floats, arm: Ints) -> Floats:
    picked = np.empty(len(arm))
    for row in range(len(arm)):
        picked[row] = by_arm[arm[row], row]
    return picked


def best_on_other_folds(scores: Floats, fold: Ints, allowed: slice = slice(None)) -> Ints:
    """For each row, the arm among `allowed` with the best total outside the row's own fold."""
    by_fold = np.column_stack([np.bincount(fold, column) for column in scores.T])
    elsewhere = by_fold.sum(axis=0) - by_fold
    arms = np.arange(scores.shape[1], dtype=np.int8)[allowed]
    return np.asarray(arms[elsewhere[:, allowed].argmax(axis=1)][fold])


def best_arm(by_arm: Floats) -> Ints:
    """Each row's largest column; a tie goes to the first, so nothing is sent for no gain."""
    best, arm = np.array(by_arm[:, 0]), np.zeros(len(by_arm), np.int8)
    for number in range(1, by_arm.shape[1]):
        arm += (by_arm[:, number] > best) * (number - arm)
        np.maximum(best, by_arm[:, number], out=best)
    return arm
