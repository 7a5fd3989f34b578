"""Temporary folders that are cleared away even when their owner is killed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from uplift_core.store.disk import explaining_disk_errors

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
