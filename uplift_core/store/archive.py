"""A project as one zip file, and back. An archive is treated as a stranger's."""

import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from uplift_core.errors import InputError
from uplift_core.store.disk import link_or_copy, replacing
from uplift_core.store.project import Project

# No part starts with a dot, which rules out "..", and none holds a drive or a backslash.
SAFE_PATH = re.compile(r"(\w[\w.=-]{0,99}/){0,8}\w[\w.=-]{0,99}", re.ASCII)
DATA_SUFFIXES = {".json", ".parquet", ".arrow", ".npy", ".npz", ".txt", ".csv", ".html", ".xlsx"}
MOST_FILES = 100_000
# Archives are written without compression, so one that swells this much was not made here.
MOST_SWELLING = 100


@contextmanager
def snapshot(project: Project) -> Iterator[Path]:
    """A folder holding the project as it is now, without drafts or superseded generations."""
    with project.scratch.folder() as copy:
        with project.locked():
            for path in _lasting_files(project):
                link_or_copy(path, copy / path.relative_to(project.path))
        yield copy


def export_project(project: Project, destination: Path) -> None:
    with (
        snapshot(project) as copy,
        replacing(destination) as draft,
        zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive,
    ):
        for path in sorted(copy.rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(copy))


def unpack_project(source: Path | IO[bytes], folder: Path) -> None:
    """Check an archive and unpack it into an empty folder."""
    try:
        with zipfile.ZipFile(source) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_members(members)
            _check_size(members, _size_of(source), shutil.disk_usage(folder).free)
            archive.extractall(folder, members)
        for path in folder.rglob("*.np[yz]"):
            _check_arrays(path)
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ValueError,
        FileExistsError,
        IsADirectoryError,
        NotADirectoryError,
    ) as error:
        raise _refusal("it is not a whole, readable zip file") from error
    Project.open(folder)


def _lasting_files(project: Project) -> Iterator[Path]:
    yield from project.path.glob("*.json")
    for part in project.path.iterdir():
        if not part.is_dir() or part.name.startswith("."):
            continue
        generation = project.current(part.name)
        if generation is not None:
            yield part / "current.json"
            folders = [generation.path]
        else:
            folders = [folder.path for folder in project.named(part.name).values()]
        for folder in folders:
            for path in folder.rglob("[!.]*"):
                if path.is_file() and not path.is_symlink():
                    yield path


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    if "project.json" not in {member.filename for member in members}:
        raise _refusal("it has no project.json")
    for member in members:
        if not SAFE_PATH.fullmatch(member.filename):
            raise _refusal(f"the path '{member.filename}' is not allowed")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise _refusal(f"'{member.filename}' is a link")
        if Path(member.filename).suffix not in DATA_SUFFIXES:
            raise _refusal(f"'{member.filename}' is not a kind of file that projects hold")
        # The other methods unpack a block of any size into memory.
        if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise _refusal("it uses an unusual compression")


def _check_size(members: list[zipfile.ZipInfo], packed: int, free: int) -> None:
    # zipfile never writes more than a member's declared size.
    unpacked = sum(member.file_size for member in members)
    if len(members) > MOST_FILES or unpacked > MOST_SWELLING * packed:
        raise _refusal("it unpacks to far more than its own size")
    if unpacked > free:
        raise InputError(
            f"This project needs {unpacked / 1e6:,.0f} MB and the disk has {free / 1e6:,.0f} MB "
            "free. Free some space and try again."
        )


def _check_arrays(path: Path) -> None:
    if path.suffix == ".npy":
        with path.open("rb") as stream:
            _refuse_objects(stream, path.name)
        return
    with zipfile.ZipFile(path) as bundle:
        _check_size(bundle.infolist(), path.stat().st_size, shutil.disk_usage(path).total)
        for member in bundle.infolist():
            with bundle.open(member) as stream:
                _refuse_objects(stream, path.name)


def _refuse_objects(stream: IO[bytes], name: str) -> None:
    """An array of objects is a pickle, and loading a pickle runs code."""
    from numpy.lib import format as npy  # Listing projects should not wait for numpy.

    first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    _, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise _refusal(f"'{name}' holds Python objects, which could run code")


def _size_of(source: Path | IO[bytes]) -> int:
    return source.stat().st_size if isinstance(source, Path) else source.seek(0, 2)


def _refusal(reason: str) -> InputError:
    return InputError(
        f"This file cannot be imported: {reason}. "
        "Ask for a fresh copy, made with Export on the Projects page."
    )
