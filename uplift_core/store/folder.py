"""A folder of typed JSON documents and other files, with checksums of those that never change."""

import zlib
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from uplift_core.errors import InputError
from uplift_core.store.disk import explaining_disk_errors, link_or_copy, patiently, replacing
from uplift_core.upgrades import upgraded, version_of

Document = TypeVar("Document")
LONGEST_PLACE = 80
VERSION = "_version"


@dataclass(frozen=True)
class Folder:
    path: Path

    def file(self, name: str) -> Path:
        """A path inside the folder. Use it for any name that was read from a stored document."""
        path = self.path / name
        if not path.resolve().is_relative_to(self.path.resolve()):
            raise damaged(path)
        return path

    def find(self, name: str, kind: type[Document]) -> Document | None:
        """The document `name`.json, or None if it was never written."""
        path = self.file(f"{name}.json")
        try:
            with explaining_disk_errors():
                document = _parsed(patiently(path.read_bytes), _tag(path), kind)
        except FileNotFoundError:
            return None
        except (IsADirectoryError, NotADirectoryError) as error:
            raise damaged(path) from error
        except ValidationError as error:
            raise damaged(path, _first_fault(error)) from error
        except InputError:
            raise
        except ValueError as error:
            raise damaged(path, str(error)) from error
        except (LookupError, TypeError, AttributeError) as error:
            raise damaged(path) from error
        return document

    def recall(self, name: str, kind: type[Document]) -> Document | None:
        """Like `find`, for a document that can be made again: a damaged one is as good as none."""
        try:
            return self.find(name, kind)
        except InputError:
            return None

    def read(self, name: str, kind: type[Document]) -> Document:
        """The document `name`.json, which must be there."""
        document = self.find(name, kind)
        if document is None:
            raise damaged(self.path / f"{name}.json")
        return document

    def write(self, name: str, document: object) -> None:
        """Store a dataclass as `name`.json."""
        path, adapter = self.file(f"{name}.json"), _adapter(cast(Hashable, type(document)))
        fields = {VERSION: version_of(_tag(path))} | from_json(adapter.dump_json(document))
        with replacing(path) as draft:
            draft.write_bytes(to_json(fields, indent=1))

    def link_from(self, source: "Folder", *names: str) -> None:
        """Take over unchanged files or folders. They share their bytes: never write into them."""
        for name in names:
            start = source.file(name)
            if not start.exists():
                raise damaged(start)
            for path in [start, *start.rglob("*")]:
                if path.is_file():
                    link_or_copy(path, self.path / path.relative_to(source.path))


def damaged(path: Path, fault: str = "it is missing or unreadable") -> InputError:
    return InputError(
        f"The project is damaged at {path.name}: {fault}. Nothing was changed. Restore that file, "
        "import an exported copy, or start a new project from your data file."
    )


def _tag(path: Path) -> str:
    """Documents of one type have one name, after any prefix that ends in a dot."""
    return f"{path.stem.rpartition('.')[2]}.json"


def _parsed(text: bytes, tag: str, kind: type[Document]) -> Document:
    fields = from_json(text)
    fields = upgraded(tag, fields.pop(VERSION, 1), fields)
    return cast(Document, _adapter(cast(Hashable, kind)).validate_python(fields))


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    message = fault["msg"].removeprefix("Value error, ").rstrip(".")
    place = ".".join(map(str, fault["loc"]))[:LONGEST_PLACE]
    return f"{message} ({place})" if place else message


@lru_cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # By default NaN would be stored as null, and a misspelt cost would be read as no cost.
    config = ConfigDict(ser_json_inf_nan="constants", extra="forbid")
    return TypeAdapter(kind | None, config=config)  # A bare dataclass takes no config.


CHECKSUMS = "checksums"
BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Checksums:
    crc32: dict[str, int]


def seal(folder: Folder) -> None:
    """Note the checksum of every file that the folder holds now."""
    files = sorted(path for path in folder.path.rglob("*") if path.is_file())
    sums = {path.relative_to(folder.path).as_posix(): _crc32(path) for path in files}
    folder.write(CHECKSUMS, Checksums(sums))


def require_intact(folder: Folder, prefix: str = "") -> None:
    """Check the sealed files whose names start with `prefix`. A draft has none yet."""
    sealed = folder.find(CHECKSUMS, Checksums) or Checksums({})
    for name, expected in sealed.crc32.items():
        if name.startswith(prefix):
            path = folder.file(name)
            if not path.is_file() or _crc32(path) != expected:
                raise damaged(path)


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
