"""What the Send page has been told. Files are references (see drafts.py)."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from uplift_core.reading.source import Source
from uplift_core.store.drafts import delete_uploads
from uplift_core.store.project import Project

SEND, LAYOUT, DOWNLOADS = "send", "layout", "downloads"
Who = Literal["test", "demo", "file"]


@dataclass(frozen=True)
class SendDraft:
    """None is the page's proposal. `files_taken` counts uploads, to empty the uploaders.

    `suppress` are opt-out files that wait to be read into the project (see opt_out_lists.py).
    """

    who: Who | None = None
    audience: Source | None = None
    id_column: str | None = None
    suppress: tuple[Source, ...] = ()
    holdout: float | None = None
    random_share: float = 0.0
    name: str = ""
    files_taken: int = 0
    sent: str | None = None

    @property
    def references(self) -> set[str]:
        return {source.path for source in (self.audience, *self.suppress) if source}


def read_send_draft(project: Project) -> SendDraft:
    return project.find(SEND, SendDraft) or SendDraft()


def change_send_draft(project: Project, change: Callable[[SendDraft], SendDraft]) -> None:
    with project.locked():
        before = read_send_draft(project)
        after = project.update(SEND, SendDraft(), change)
        delete_uploads(project, before.references - after.references)
        if set(after.suppress) - set(before.suppress):
            withdraw_downloads(project)


def withdraw_downloads(project: Project) -> None:
    """A link in a tab that is still open must not give a list that ignores new opt-outs."""
    shutil.rmtree(project.work.file(DOWNLOADS), ignore_errors=True)
