"""How every numba kernel is compiled and run."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from joblib import cpu_count

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Kernel) -> Kernel:
    """Compile on first use, and release the GIL so that a thread pool can run it.

    numba's own `parallel=True` aborts the process when two threads enter it at once.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        pass
    return cast(Kernel, compiled)


def thread_count(n_jobs: int | None) -> int:
    """`n_jobs` as a number of threads: None or -1 is every core, -2 all but one."""
    cores = int(os.environ.get("LIFTBOARD_THREADS") or cpu_count())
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
