"""Where a command's files go: never over an input, and only once all are finished."""

import glob
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from uplift_core.errors import InputError
from uplift_core.store.disk import explaining_disk_errors, link_or_copy, move_into_place, remove


@dataclass(frozen=True)
class Destinations:
    """`test_name` is the name of the file that the project was trained on."""

    project: Path
    inputs: Sequence[Path]
    test_name: str

    def check(self, paths: Sequence[Path]) -> None:
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("Two of the files to write have the same name. Change one.")
        for path in paths:
            self._check(path)

    def write(self, drafts: dict[Path, Path]) -> None:
        """`drafts` are finished files, by where they go."""
        with self.staged(drafts) as copies:
            for path, copy in copies.items():
                move_into_place(copy, path)

    @contextmanager
    def staged(self, drafts: dict[Path, Path]) -> Iterator[dict[Path, Path]]:
        """Hidden copies of finished files, each beside the place that it is then moved to."""
        self.check(list(drafts))
        copies = {path: path.with_name(f".{secrets.token_hex(8)}.tmp") for path in drafts}
        try:
            with explaining_disk_errors():
                for path, draft in drafts.items():
                    link_or_copy(draft, copies[path])
                yield copies
        finally:
            for copy in copies.values():
                remove(copy)

    def _check(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Make it, or choose another.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file. Give a file's name, such as list.csv.")
        is_input = any(
            other.exists() and path.exists() and path.samefile(other) for other in self.inputs
        )
        if is_input or (path.exists() and path.name == self.test_name):
            raise InputError(
                f"{path} is one of the inputs, and would be lost. Choose another name."
            )
        target = path.resolve()
        in_project = target.is_relative_to(self.project)
        if in_project and (target.parent != self.project or target.suffix == ".json"):
            raise InputError(f"{path} is among the project's own files. Choose another place.")


def with_ending(path: Path, ending: str) -> Path:
    return path.with_name(f"{path.stem}{ending}{path.suffix}")


def left_over(path: Path, written: Sequence[Path]) -> list[Path]:
    """Files that look like part of a split list but are from an earlier one."""
    if path in written:
        return []
    alike = path.parent.glob(f"{glob.escape(path.stem)}-*{glob.escape(path.suffix)}")
    return sorted(set(alike) - set(written))
