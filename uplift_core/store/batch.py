"""Several changes to a project that take effect together, or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from uplift_core.store.disk import move_into_place
from uplift_core.store.folder import Folder
from uplift_core.store.project import BATCH, Project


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
