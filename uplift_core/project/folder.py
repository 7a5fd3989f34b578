"""A folder of typed JSON documents and other files."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from uplift_core.errors import InputError
from uplift_core.project.disk import explaining_disk_errors, link_or_copy, replacing

Document = TypeVar("Document")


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
                return _adapter(cast(Hashable, kind)).validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (ValidationError, IsADirectoryError, NotADirectoryError) as error:
            raise damaged(path) from error

    def read(self, name: str, kind: type[Document]) -> Document:
        """The document `name`.json, which must be there."""
        document = self.find(name, kind)
        if document is None:
            raise damaged(self.path / f"{name}.json")
        return document

    def write(self, name: str, document: object) -> None:
        """Store a dataclass as `name`.json."""
        adapter = _adapter(cast(Hashable, type(document)))
        with replacing(self.file(f"{name}.json")) as draft:
            draft.write_bytes(adapter.dump_json(document, indent=1))

    def link_from(self, source: "Folder", *names: str) -> None:
        """Take over unchanged files or folders. They share their bytes: never write into them."""
        for name in names:
            start = source.file(name)
            if not start.exists():
                raise damaged(start)
            for path in [start, *start.rglob("*")]:
                if path.is_file():
                    link_or_copy(path, self.path / path.relative_to(source.path))


def damaged(path: Path) -> InputError:
    return InputError(
        f"The project is damaged: {path.name} is missing or cannot be read. Nothing was changed. "
        "Import an exported copy, or start a new project from your data file."
    )


@lru_cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # Without this config NaN is stored as null, and pydantic takes none for a bare dataclass.
    return TypeAdapter(kind | None, config=ConfigDict(ser_json_inf_nan="constants"))
