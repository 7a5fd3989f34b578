"""Random splits of rows that part no group, and the cross-fitting loop over such a split.

A model that is judged on a row whose group it has seen takes their shared noise for signal.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.parallel import thread_map

NEVER_JUDGED = -1  # the fold of rows that every model is trained on


class Splitter:
    """Draws once for each group, which its first row stands for. With no `groups`, for each row."""

    def __init__(self, rows: int, groups: Ints | None) -> None:
        self._first: Ints | slice = slice(None)
        self._group: Ints | slice = slice(None)
        self.group_count = rows
        if groups is not None:
            _, first, self._group = np.unique(groups, return_index=True, return_inverse=True)
            self._first, self.group_count = first, len(first)

    def alike(self, values: np.ndarray) -> np.ndarray:
        """For each row, the value of its group's first row."""
        return values[self._first][self._group]

    def folds(self, arm: Ints, y: Floats | None, folds: int, random: Generator) -> Ints:
        """Dealt like cards, so that each fold gets its share of each arm and of its buyers."""
        shuffled = random.permutation(self.group_count)
        stratum = (arm if y is None else arm * 2 + (y != 0)).astype(np.int8)[self._first]
        fold = np.empty(len(stratum), np.int8)
        fold[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(fold)) % folds
        return fold[self._group]

    def share(self, share: float, random: Generator) -> Flags:
        """That share of the groups, rounded up."""
        return (random.permutation(self.group_count) < share * self.group_count)[self._group]

    def uniform(self, random: Generator, dtype: type = np.float64) -> Floats:
        """From 0 to 1. To thin the rows, keep those below a chance."""
        return np.asarray(random.random(self.group_count, dtype))[self._group]

    def one_in(self, step: int, random: Generator) -> Flags:
        return (random.integers(step, size=self.group_count) == 0)[self._group]

    def shuffled(self, random: Generator) -> Ints:
        """The rows in a random order, with each group's next to each other."""
        order = random.permutation(self.group_count)
        if isinstance(self._group, slice):
            return order
        return np.argsort(order[self._group], kind="stable")


def cross_fit(
    fold: Ints,
    predict: Callable[[int, Ints], Floats],
    n_jobs: int | None = 1,
    refit: Callable[[], object] | None = None,
) -> Floats:
    """Out-of-fold predictions, in the order of the rows and without those NEVER_JUDGED.

    predict  takes a fold's number and its rows, and answers from a model that saw none of them
    refit    the fit on all rows, if it is to share the folds' threads
    """
    parts: dict[int, Floats] = {}

    def run(number: int | None) -> None:
        if number is not None:
            parts[number] = predict(number, np.flatnonzero(fold == number))
        elif refit:
            refit()

    thread_map(run, [None] * bool(refit) + [*range(int(fold.max()) + 1)], n_jobs)
    judged = fold[fold != NEVER_JUDGED]
    out_of_fold = np.empty((len(judged), *parts[0].shape[1:]), parts[0].dtype)
    while parts:
        number, part = parts.popitem()
        out_of_fold[judged == number] = part
    return out_of_fold
