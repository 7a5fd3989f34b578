"""Work spread over this machine's threads or a cluster's workers, and its progress."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial, reduce
from typing import TypeVar

from joblib import cpu_count

Progress = Callable[[float, str], None]
Item = TypeVar("Item")
Result = TypeVar("Result")

# Each holds a chunk, so memory does not grow with the cores. The models use all cores anyway.
MOST_AT_ONCE = 2
ITEMS_A_SUM = 8

_cores = cache(cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as a number of threads: None or -1 is every core, -2 all but one."""
    cores = int(os.environ.get("LIFTBOARD_THREADS") or _cores())
    return n_jobs if n_jobs and n_jobs > 0 else max(1, cores + 1 + (n_jobs or -1))


def row_blocks(rows: int, size: int = 65_536) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    """For work whose items and results all fit in memory. Chunks of a file go to an `Executor`."""
    items = list(items)
    threads = min(thread_count(n_jobs), len(items))
    return list(
        _threaded(function, items, threads, len(items)) if threads > 1 else map(function, items)
    )


class Executor:
    """Runs a task on each chunk of a file: on this machine's threads, unless `map` is overridden.

    A task may run elsewhere, and twice, so it changes no file that others read.
    """

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Items are taken only as fast as their results are used."""
        threads = min(thread_count(None), MOST_AT_ONCE)
        return _threaded(task, items, threads, ahead=threads)

    def total(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Result:
        """The sum of the results. A few are added where they are made, so that fewer travel."""
        groups = [items[block] for block in row_blocks(len(items), ITEMS_A_SUM)]
        return reduce(operator.add, self.map(partial(_sum, task), groups))


LOCAL = Executor()


def _threaded(
    task: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int
) -> Iterator[Result]:
    started: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            started.append(pool.submit(task, item))
            if len(started) > ahead:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _sum(task: Callable[[Item], Result], items: Sequence[Item]) -> Result:
    return reduce(operator.add, map(task, items))
