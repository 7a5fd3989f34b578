"""Work spread over this machine's threads or a cluster's workers, and its progress."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial, reduce
from typing import Protocol, TypeVar

from joblib import cpu_count

Progress = Callable[[float, str], None]


Item = TypeVar("Item")


Result = TypeVar("Result")


_cores = cache(cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as a number of threads: None or -1 is every core, -2 all but one."""
    cores = int(os.environ.get("LIFTBOARD_THREADS") or _cores())
    return n_jobs if n_jobs and n_jobs > 0 else max(1, cores + 1 + (n_jobs or -1))


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    items = list(items)
    threads = min(thread_count(n_jobs), len(items))
    if threads <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def row_blocks(rows: int, size: int = 65_536) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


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
