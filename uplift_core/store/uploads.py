"""The files that a test is read from: uploads kept in the project, and files in the data folder.

A project stores references to them and never paths, so it can be moved, and one from a stranger
cannot name any other file on this machine.
"""

import re
import secrets
import shutil
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import IO

from uplift_core.errors import InputError
from uplift_core.reading.source import Part, Source
from uplift_core.store.project import Project

UPLOADS = "uploads"
DATA_FOLDER = "data-folder"
TABLE_SUFFIXES = (".csv", ".txt", ".xlsx", ".parquet")

FindDataFile = Callable[[str], Path]


def store_upload(project: Project, name: str, content: IO[bytes]) -> str:
    """Returns the file's reference."""
    token = secrets.token_hex(8)
    with (
        project.new_named(UPLOADS, token) as folder,
        folder.file(_stored_name(name)).open("wb") as file,
    ):
        shutil.copyfileobj(content, file)
    return f"{token}:{name}"


def in_data_folder(name: str) -> str:
    """The reference to a file that is read in place."""
    return f"{DATA_FOLDER}:{name}"


def file_name(reference: str) -> str:
    return reference.partition(":")[2]


def file_stem(name: str) -> str:
    return Part(name).stem


def all_parts(source: Source) -> tuple[Part, ...]:
    return (*source.parts, source.features) if source.features else source.parts


def locate(project: Project, source: Source, find_data_file: FindDataFile) -> Source:
    """The source with a path in place of each reference."""

    def path_of(reference: str) -> str:
        place, _, name = reference.partition(":")
        if place == DATA_FOLDER:
            return str(find_data_file(name))
        folder = project.named(UPLOADS).get(place)
        if folder is None or not folder.file(_stored_name(name)).is_file():
            raise InputError("The file that was uploaded is no longer in this project.")
        return str(folder.file(_stored_name(name)))

    return source.with_each_part(
        lambda part: replace(part, path=path_of(part.path), name=file_name(part.path))
    )


def delete_uploads(project: Project, references: Collection[str]) -> None:
    places = {reference.partition(":")[0] for reference in references}
    for token, folder in project.named(UPLOADS).items():
        if token in places:
            shutil.rmtree(folder.path, ignore_errors=True)


def _stored_name(name: str) -> str:
    """Near enough to be recognised in a message, and fit for an exported project.

    The reader goes by a file's content, so the ending does not matter to it.
    """
    safe = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)[-80:].lstrip(".-")
    return safe if Path(safe).suffix in TABLE_SUFFIXES else f"{safe or 'upload'}.txt"
