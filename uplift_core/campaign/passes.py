"""Passes over an audience's parts, on this machine's threads or on a cluster's workers."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, reduce
from typing import Protocol, TypeVar

from uplift_core.compiled import row_blocks, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each holds a chunk, so memory does not grow with the cores. The models use all cores anyway.
MOST_AT_ONCE = 2
ITEMS_A_SUM = 8


class Spread(Protocol):
    """Like `map`. A task may run elsewhere, and twice, so it changes no file that others read."""

    def __call__(
        self, task: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]: ...


def on_threads(task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Unlike a pool's own `map`, it takes items only as fast as their results are used."""
    threads = min(thread_count(None), MOST_AT_ONCE)
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            started.append(pool.submit(task, item))
            if len(started) > threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def total(spread: Spread, task: Callable[[Item], Result], items: Sequence[Item]) -> Result:
    """The sum of the results. A few are added where they are made, so that fewer travel."""
    groups = [items[block] for block in row_blocks(len(items), ITEMS_A_SUM)]
    return reduce(operator.add, spread(partial(_sum, task), groups))


def _sum(task: Callable[[Item], Result], items: Sequence[Item]) -> Result:
    return reduce(operator.add, map(task, items))
