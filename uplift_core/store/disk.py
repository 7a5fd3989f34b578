"""Writes that either happen whole and last, or do not happen, and folders for their drafts."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from uplift_core.errors import InputError

NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
NO_PERMISSION = {errno.EACCES, errno.EPERM, errno.EROFS}
PATIENCE_SECONDS = 5.0
Result = TypeVar("Result")


class FileInUse(InputError):
    pass


def patiently(operation: Callable[[], Result]) -> Result:
    """Windows refuses to move, replace or delete what is open, and to open what is being replaced.

    A page that reads the file, or a virus scanner, lets go within moments. Windows gives most such
    refusals the code of a missing permission, so those are tried again too.
    """
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.002
    while True:
        try:
            return operation()
        except PermissionError as error:
            if time.monotonic() > deadline:
                raise FileInUse(
                    f"{error.filename2 or error.filename} is in use, or Liftboard is not allowed "
                    "to use it. Close any program that has it open, or change its permissions, "
                    "and try again."
                ) from error
        time.sleep(pause)
        pause = min(2 * pause, 0.1)


@contextmanager
def explaining_disk_errors() -> Iterator[None]:
    """Turn a full or read-only disk into a message for the user."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_SPACE:
            raise InputError(
                "The disk is full, so this step was not saved. Earlier results are unchanged. "
                "Free some space and try again."
            ) from error
        if error.errno in NO_PERMISSION:
            raise InputError(
                f"Liftboard is not allowed to use {error.filename or 'that folder'}. "
                "Change its permissions or choose another place."
            ) from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` once the block has succeeded."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    with explaining_disk_errors():
        try:
            yield draft
            _flush(draft)
            patiently(lambda: draft.replace(path))
            _flush(path.parent)
        finally:
            remove(draft)


def move_into_place(draft: Path, destination: Path) -> None:
    """Make a finished file or folder appear at once, with everything in it already on disk."""
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    destination.parent.mkdir(exist_ok=True)
    patiently(lambda: draft.replace(destination))
    _flush(destination.parent)


def link_or_copy(source: Path, destination: Path) -> None:
    """Give a file that will never change a second name, at no cost where the disk allows it."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        destination.hardlink_to(source)
    except FileExistsError:
        raise
    except OSError:
        shutil.copyfile(source, destination)


def unlinked(path: Path) -> Path:
    """Clear the way to write `path`. A file there may share its bytes with an earlier result."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(path)
    return path


def remove(path: Path) -> None:
    patiently(lambda: path.unlink(missing_ok=True))


def _flush(path: Path) -> None:
    on_windows = os.name == "nt"
    if on_windows and path.is_dir():
        return  # Windows cannot open a folder, and flushes only files open for writing.
    descriptor = os.open(path, os.O_RDWR if on_windows else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


NAMES = "[0-9]" * 12 + ".*"


@dataclass(frozen=True)
class Scratch:
    """Each folder's owner holds a lock beside it, which the system frees when the owner dies."""

    path: Path

    @contextmanager
    def folder(self, label: str = "draft") -> Iterator[Path]:
        """An empty folder named `<number>.<label>`, numbered after all that are there."""
        with explaining_disk_errors():
            with self._guard():
                self._sweep()
                numbers = [int(folder.stem) for folder in self._folders()]
                folder = self.path / f"{max(numbers, default=0) + 1:012d}.{label}"
                ownership = FileLock(_lock_path(folder))
                ownership.acquire()
            try:
                folder.mkdir()
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
                ownership.release()

    def in_use(self) -> list[Path]:
        """The folders whose owners are alive, oldest first. The others are removed."""
        with self._guard():
            return self._sweep()

    def _guard(self) -> FileLock:
        return FileLock(self.path / "guard")

    def _folders(self) -> list[Path]:
        """On Windows a folder that held an open file outlasts its owner, but its lock does not."""
        return sorted(
            {self.path / path.name.removesuffix(".lock") for path in self.path.glob(NAMES)}
        )

    def _sweep(self) -> list[Path]:
        alive = []
        for folder in self._folders():
            try:
                with FileLock(_lock_path(folder), blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
            except Timeout:
                alive.append(folder)
                continue
            with suppress(OSError):
                _lock_path(folder).unlink()
        return alive


def _lock_path(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")
