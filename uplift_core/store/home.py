"""The folder where the dashboard keeps its projects."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from platformdirs import user_data_path

from uplift_core.errors import InputError
from uplift_core.store.archive import snapshot, unpack_project
from uplift_core.store.disk import (
    Scratch,
    explaining_disk_errors,
    move_into_place,
    patiently,
    remove,
)
from uplift_core.store.folder import Folder
from uplift_core.store.project import LONGEST_NAME, Project, ProjectInfo, project_id


def home_path() -> Path:
    chosen = os.environ.get("LIFTBOARD_HOME")
    path = Path(chosen).expanduser() if chosen else user_data_path("liftboard", appauthor=False)
    with explaining_disk_errors():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path.resolve()


@dataclass(frozen=True)
class Link:
    """Where to find a project that is kept outside the home folder."""

    target: Path


@dataclass(frozen=True)
class Listing:
    """A project in the list, which has `info` if it opens and a `problem` if not."""

    id: str
    path: Path
    linked: bool
    info: ProjectInfo | None = None
    problem: str = ""


@dataclass(frozen=True)
class Home:
    path: Path = field(default_factory=home_path)

    def projects(self) -> list[Listing]:
        """Most recently changed first; those that cannot be opened come last."""
        listings = [self._listing(path) for path in self._paths().values()]
        return sorted(listings, key=lambda row: -row.info.updated.timestamp() if row.info else 0)

    def open(self, id: str) -> Project:
        return Project.open(self._path_of(id))

    def create(self, name: str) -> Project:
        with self._new_project() as (draft, destination):
            Project.open_or_create(draft, self._unused_name(name))
        return Project.open(destination)

    def duplicate(self, project: Project) -> Project:
        with self._new_project() as (draft, destination), snapshot(project) as copy:
            Folder(draft).link_from(Folder(copy), ".")
            Project.open(draft).rename(self._unused_name(project.name))
        return Project.open(destination)

    def import_archive(self, source: Path | IO[bytes]) -> Project:
        with self._new_project() as (draft, destination):
            unpack_project(source, draft)
            project = Project.open(draft)
            project.rename(self._unused_name(project.name))
        return Project.open(destination)

    def link(self, path: Path | str) -> Project:
        """List a project that is kept elsewhere, such as one made on the command line."""
        project = Project.open(path)
        if project.id not in self._paths():
            Folder(self.path).write(f"{project.id}.link", Link(project.path))
        return project

    def delete(self, id: str) -> None:
        """Delete a project. One that is kept elsewhere is only taken off the list."""
        path = self._path_of(id)
        if path.parent != self.path:
            remove(self.path / f"{id}.link.json")
            return
        Project(path).claim().release()
        # Moved first, so that a kill halfway leaves no half project in the list.
        with self._scratch.folder() as rubbish:
            patiently(lambda: path.rename(rubbish / "project"))

    @property
    def _scratch(self) -> Scratch:
        return Scratch(self.path / ".scratch")

    @contextmanager
    def _new_project(self) -> Iterator[tuple[Path, Path]]:
        destination = self.path / secrets.token_hex(6)
        with self._scratch.folder() as draft:
            yield draft, destination
            move_into_place(draft, destination)

    def _paths(self) -> dict[str, Path]:
        own = [path.parent for path in self.path.glob("*/project.json")]
        folder = Folder(self.path)
        links = [folder.recall(path.stem, Link) for path in self.path.glob("*.link.json")]
        return {project_id(path): path for path in own + [link.target for link in links if link]}

    def _path_of(self, id: str) -> Path:
        path = self._paths().get(id)
        if path is None:
            raise InputError("This project is no longer here. Choose one on the Projects page.")
        return path

    def _listing(self, path: Path) -> Listing:
        linked = path.parent != self.path
        try:
            return Listing(project_id(path), path, linked, info=Project.open(path).info)
        except InputError as error:
            return Listing(project_id(path), path, linked, problem=str(error))

    def _unused_name(self, wanted: str) -> str:
        taken = {listing.info.name for listing in self.projects() if listing.info}
        name = stem = " ".join(wanted.split())[: LONGEST_NAME - 8] or "Untitled"
        number = 1
        while name in taken:
            number += 1
            name = f"{stem} ({number})"
        return name
