"""The files in --data-dir, which the dashboard reads without an upload, and nothing outside it."""

import os
from collections.abc import Collection
from pathlib import Path

from uplift_core.errors import InputError
from uplift_core.server.settings import data_dir

MOST_LISTED = 2000


def list_data_files(suffixes: Collection[str] | None = None) -> list[str]:
    """Names relative to the data folder; none if there is no such folder. Suffixes have a dot.

    Without suffixes, folders of Parquet partitions are listed too, with a closing slash.
    """
    root = data_dir()
    if root is None:
        return []
    names: list[str] = []
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if suffixes is None and Path(folder) != root and _holds_partitions(subfolders, files):
            names.append(f"{Path(folder).relative_to(root).as_posix()}/")
        for path in (Path(folder, name) for name in sorted(files)):
            wanted = suffixes is None or path.suffix.lower() in suffixes
            if wanted and _is_offered(path, root) and path.is_file():
                names.append(path.relative_to(root).as_posix())
        if len(names) >= MOST_LISTED:
            break
    return names[:MOST_LISTED]


def data_file(name: str) -> Path:
    """The file or folder that a name stands for, checked again: a link may have changed."""
    root = data_dir()
    if root is None or "\0" in name or not _is_offered(root / name, root):
        raise InputError(f"'{name}' is not in the data folder. Choose another file.")
    return (root / name).resolve()


def _holds_partitions(subfolders: list[str], files: list[str]) -> bool:
    parquet_files = sum(name.endswith(".parquet") for name in files)
    return parquet_files > 1 or any("=" in name for name in subfolders)


def _is_offered(path: Path, root: Path) -> bool:
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root) or not target.exists():
        return False
    return not any(part.startswith(".") for part in target.relative_to(root).parts)
