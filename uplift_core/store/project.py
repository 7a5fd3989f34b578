"""A project on disk.

project.json             format version, name, timestamps
<name>.json              documents that change, such as the costs
<kind>/current.json      which generation of "data" or "run" counts
<kind>/<generation>/     never changed once it is there
<shelf>/<digest>/        named folders that are kept, such as campaigns
.work/                   locks, drafts and the job; never exported
"""

import hashlib
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from filelock import FileLock, Timeout
from pydantic import AwareDatetime, StringConstraints, with_config

from uplift_core.errors import InputError
from uplift_core.store.disk import Scratch, explaining_disk_errors, move_into_place
from uplift_core.store.folder import Document, Folder, damaged
from uplift_core.upgrades import NewerFormat

FORMAT_VERSION = 2
LONGEST_NAME = 120
WORK, BATCH = ".work", "batch"


class ProjectBusy(InputError):
    pass


@with_config(extra="ignore")
@dataclass(frozen=True)
class Versioned:
    """All that is sure to be in the project.json of any version."""

    format: int


@dataclass(frozen=True)
class ProjectInfo(Versioned):
    name: str
    created: AwareDatetime
    updated: AwareDatetime


@dataclass(frozen=True)
class Pointer:
    generation: Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]


@dataclass(frozen=True)
class Label:
    name: str
    created: AwareDatetime


@dataclass(frozen=True)
class Generation(Folder):
    """A folder that never changes, so its id is a sound cache key."""

    id: str


@dataclass(frozen=True)
class Project(Folder):
    @classmethod
    def open(cls, path: Path | str) -> "Project":
        project = cls(Path(path).resolve())
        if not (project.path / "project.json").is_file():
            raise InputError(f"{path} is not a Liftboard project: it has no project.json.")
        if project.read("project", Versioned).format > FORMAT_VERSION:
            raise NewerFormat("project")
        project.read("project", ProjectInfo)
        project.finish_batch()
        return project

    @classmethod
    def open_or_create(cls, path: Path | str, name: str | None = None) -> "Project":
        """Open the project at `path`, or start one if the folder is new or empty."""
        project = cls(Path(path).resolve())
        if not project._is_vacant():
            if not (project.path / "project.json").exists():
                raise InputError(
                    f"{project.path} already holds other files, or is a file. Choose a new or "
                    "empty folder for the project."
                )
            return cls.open(path)
        now = datetime.now(UTC)
        info = ProjectInfo(FORMAT_VERSION, checked_name(name or project.path.name), now, now)
        with project.locked():
            if project._is_vacant():
                Folder(project.path).write("project", info)
        return cls.open(path)

    @property
    def id(self) -> str:
        """Names the project in addresses without revealing where it is."""
        return project_id(self.path)

    @property
    def info(self) -> ProjectInfo:
        return self.read("project", ProjectInfo)

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def work(self) -> Folder:
        return Folder(self.path / WORK)

    @property
    def scratch(self) -> Scratch:
        return Scratch(self.work.path / "scratch")

    def rename(self, name: str) -> None:
        with self.locked():
            self._touch(name=checked_name(name))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold off other writers, in any process, for a moment. It may be nested."""
        with explaining_disk_errors(), FileLock(self.work.path / "write.lock", is_singleton=True):
            yield

    def claim(self, patience: float = 1.0) -> FileLock:
        """Take the lock that lets one long task at a time work here. The caller releases it."""
        lock = FileLock(self.work.path / "task.lock", thread_local=False)
        try:
            with explaining_disk_errors():
                lock.acquire(timeout=patience)
        except Timeout as error:
            raise ProjectBusy(
                "This project is busy with another job, in the dashboard or on the command line. "
                "Wait for it to finish, or cancel it."
            ) from error
        return lock

    def write(self, name: str, document: object) -> None:
        with self.locked():
            self._touch()
            super().write(name, document)

    def update(
        self, name: str, default: Document, change: Callable[[Document], Document]
    ) -> Document:
        """Change a document, or `default` if there is none yet, without losing anyone's edit."""
        with self.locked():
            stored = self.find(name, type(default))
            changed = change(default if stored is None else stored)
            if changed != stored:
                self.write(name, changed)
            return changed

    def finish_batch(self) -> None:
        """Put the documents of a `batch_of` in their places, even if its writer was killed."""
        batch = self.work.path / BATCH
        if batch.exists():
            with self.locked():
                for path in sorted(batch.rglob("*.json")):
                    move_into_place(path, self.path / path.relative_to(batch))
                shutil.rmtree(batch, ignore_errors=True)

    def current(self, kind: str) -> Generation | None:
        """The last finished generation. It outlives the next one; to read for longer, `pin` it."""
        pointer = self.find(f"{kind}/current", Pointer)
        if pointer is None:
            return None
        generation = Generation(self.file(f"{kind}/{pointer.generation}"), pointer.generation)
        if not generation.path.is_dir():
            raise damaged(self.path / kind)
        return generation

    @contextmanager
    def pin(self, kind: str) -> Iterator[Generation | None]:
        """The current generation, kept on disk until the block ends however many follow it."""
        with ExitStack() as pins:
            with self.locked():
                generation = self.current(kind)
                if generation is not None:
                    pins.enter_context(self.scratch.folder(label=generation.id))
            yield generation

    @contextmanager
    def new_generation(self, kind: str) -> Iterator[Generation]:
        """A draft to fill, which becomes current if the block succeeds. It keeps its id."""
        with self.scratch.folder() as path:
            draft = Generation(path, secrets.token_hex(8))
            yield draft
            with self.locked():
                previous = self.find(f"{kind}/current", Pointer)
                move_into_place(draft.path, self.path / kind / draft.id)
                self.write(f"{kind}/current", Pointer(draft.id))
                self._collect(kind, keep={draft.id, previous.generation if previous else ""})

    @contextmanager
    def new_named(self, shelf: str, name: str) -> Iterator[Folder]:
        """A draft to fill, which is kept for good under `name` if the block succeeds."""
        name = checked_name(name)
        self._refuse_taken(shelf, name)
        with self.scratch.folder() as path:
            draft = Folder(path)
            yield draft
            draft.write("label", Label(name, datetime.now(UTC)))
            with self.locked():
                self._refuse_taken(shelf, name)
                self._touch()
                move_into_place(draft.path, self._named_path(shelf, name))

    def named(self, shelf: str) -> dict[str, Folder]:
        """The shelf's folders by name, oldest first."""
        folders = [Folder(path.parent) for path in self.file(shelf).glob("*/label.json")]
        labels = {folder: folder.read("label", Label) for folder in folders}
        folders.sort(key=lambda folder: labels[folder].created)
        return {labels[folder].name: folder for folder in folders}

    def _named_path(self, shelf: str, name: str) -> Path:
        return self.path / shelf / _digest(name)

    def _refuse_taken(self, shelf: str, name: str) -> None:
        if self._named_path(shelf, name).exists():
            raise InputError(f"The name '{name}' is already used in this project. Choose another.")

    def _is_vacant(self) -> bool:
        """Hidden drafts do not count: they are what a start that was killed leaves behind."""
        if not self.path.is_dir():
            return not self.path.exists()
        ours = {self.work.path, *self.path.glob(".*.tmp")}
        return ours.issuperset(self.path.iterdir())

    def _touch(self, **changes: Any) -> None:
        """From its first change on, an older release refuses the project and cannot misread it."""
        info = replace(self.info, format=FORMAT_VERSION, updated=datetime.now(UTC), **changes)
        super().write("project", info)

    def _collect(self, kind: str, keep: set[str]) -> None:
        pinned = {folder.suffix.removeprefix(".") for folder in self.scratch.in_use()}
        for path in (self.path / kind).iterdir():
            if path.is_dir() and path.name not in keep | pinned:
                shutil.rmtree(path, ignore_errors=True)


def project_id(path: Path) -> str:
    return _digest(str(path.resolve()))


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give a name of 1 to {LONGEST_NAME} characters.")
    return name


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


@dataclass(frozen=True)
class _Batch(Project):
    staged: Folder
    until_the_end: ExitStack

    def write(self, name: str, document: object) -> None:
        # Another writer would clear away a generation that no pointer names yet.
        self.until_the_end.enter_context(self.locked())
        self._touch()
        self.staged.file(name).parent.mkdir(exist_ok=True)
        self.staged.write(name, document)


@contextmanager
def batch_of(project: Project) -> Iterator[Project]:
    """The project, but with its writes and new generations held back until the block succeeds."""
    with project.scratch.folder() as staged, ExitStack() as until_the_end:
        yield _Batch(project.path, Folder(staged), until_the_end)
        move_into_place(staged, project.work.path / BATCH)
        project.finish_batch()
