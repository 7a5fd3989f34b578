"""How every numba kernel is compiled and run."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from joblib import cpu_count
from platformdirs import user_cache_path

CACHE = user_cache_path("liftboard") / "kernels"
Kernel = TypeVar("Kernel", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")


def kernel(function: Kernel) -> Kernel:
    """Compile on first use, and release the GIL so that a thread pool can run it.

    numba's own `parallel=True` aborts the process when two threads enter it at once.
    """
    return _compile(function)


def summing_kernel(function: Kernel) -> Kernel:
    """A kernel whose sums may be taken in any order, which lets them vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def inner_kernel(function: Kernel) -> Kernel:
    """A kernel that makes no arrays, and so can skip counting references to the ones it gets."""
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: Kernel, **options: Any) -> Kernel:
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    usual_folder = numba.config.CACHE_DIR
    package = Path(function.__code__.co_filename).parent
    numba.config.CACHE_DIR = str(Path(usual_folder or CACHE) / _fingerprint(package))
    # Where no folder is writable, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    numba.config.CACHE_DIR = usual_folder
    return cast(Kernel, compiled)


@cache
def _fingerprint(package: Path) -> str:
    """numba notices edits to a kernel's own file only, not to the kernels that it calls."""
    sources = (path.read_bytes() for path in sorted(package.glob("*.py")))
    return sha256(b"".join(text for text in sources if b"kernel\n" in text)).hexdigest()[:16]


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
