"""How every numba kernel is compiled and run."""

import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize
from platformdirs import user_cache_path

CACHE = user_cache_path("liftboard") / "kernels"
ROOT = Path(__file__).parent.parent
OWN_IMPORT = re.compile(r"^from (uplift_core[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
Kernel = TypeVar("Kernel", bound=Callable[..., Any])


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
    digest = source_digest(Path(function.__code__.co_filename))
    numba.config.CACHE_DIR = str(Path(usual_folder or CACHE) / digest)
    # Where no folder is writable, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _MendingCache(function)  # What `enable_caching` does with numba's own.
    numba.config.CACHE_DIR = usual_folder
    return cast(Kernel, compiled)


class _CheckedCode(caching.CompileResultCacheImpl):
    """With a checksum, since damaged machine code would load, and then crash or miscount."""

    def reduce(self, compiled: Any) -> tuple[bytes, bytes]:
        code = serialize.dumps(super().reduce(compiled))
        return sha256(code).digest(), code

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        checksum, code = stored
        if sha256(code).digest() != checksum:
            raise ValueError("The cached kernel is damaged.")
        return super().rebuild(context, pickle.loads(code))


class _MendingCache(caching.FunctionCache):
    """A cache only saves time: what cannot be read is compiled again, and replaced if it can be."""

    _impl_class = _CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk, or a damaged index that could not be replaced.
            super().save_overload(signature, compiled)


@cache
def source_digest(module: Path, root: Path = ROOT) -> str:
    """Of a module and all of ours that it imports.

    numba notices edits to a kernel's own file only, not to the kernels and constants that it uses.
    """
    found = [module]
    for path in found:
        found += [each for each in _imported_by(path, root) if each not in found]
    return sha256("".join(map(_source, found)).encode()).hexdigest()[:16]


@cache
def _imported_by(module: Path, root: Path) -> list[Path]:
    paths = []
    for dotted, names in OWN_IMPORT.findall(_source(module)):
        place = root.joinpath(*dotted.split("."))
        modules = (
            [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]
        )
        paths += [each.with_suffix(".py") for each in modules]
    return [path for path in dict.fromkeys(paths) if path.is_file()]


@cache
def _source(module: Path) -> str:
    return module.read_text(encoding="utf-8")
