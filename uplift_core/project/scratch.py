"""Temporary folders that are cleared away even when their owner is killed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from uplift_core.project.disk import explaining_disk_errors


@dataclass(frozen=True)
class Scratch:
    """Each folder's owner holds a lock beside it, which the system frees when the owner dies."""

    path: Path

    @contextmanager
    def folder(self, label: str = "draft") -> Iterator[Path]:
        """An empty folder named `<number>.<label>`, numbered after all those in use."""
        with explaining_disk_errors():
            with self._guard():
                numbers = [int(folder.stem) for folder in self._sweep()]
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

    def _sweep(self) -> list[Path]:
        alive = []
        for lock_path in sorted(self.path.glob("*.lock")):
            try:
                with FileLock(lock_path, blocking=False):
                    shutil.rmtree(lock_path.with_suffix(""), ignore_errors=True)
                lock_path.unlink(missing_ok=True)
            except Timeout:
                alive.append(lock_path.with_suffix(""))
        return alive


def _lock_path(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")
