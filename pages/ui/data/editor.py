"""The draft that the Data page shows and changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from pages.ui.shell.progress import show_job
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.errors import InputError
from uplift_core.reading.source import Source
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler
from uplift_core.store.drafts import Draft, Setup, change_setup, read_draft
from uplift_core.store.project import Project
from uplift_core.workflow import load
from uplift_core.workflow.load import Inspection


@dataclass(frozen=True)
class Editor:
    project: Project
    draft: Draft
    request: load.LoadRequest
    found: Inspection

    @property
    def source(self) -> Source:
        return self.draft.setup.source

    @property
    def is_unusable(self) -> bool:
        """Whether the file failed as it came, before the user had changed anything."""
        is_untouched = self.draft.setup == Setup(Source(self.source.path))
        return is_untouched and not (self.found.summary or self.found.question)

    def change(self, change: Callable[[Setup], Setup]) -> None:
        change_setup(self.project, change)

    def change_source(self, change: Callable[[Source], Source]) -> None:
        self.change(lambda setup: replace(setup, source=change(setup.source)))

    def set_role(self, role: str, value: object) -> None:
        chosen = tuple(value) if isinstance(value, list) else value
        self.change(lambda setup: setup.with_role(role, chosen))

    def role_widget(
        self, widget: Callable[..., Any], label: str, role: str, **options: Any
    ) -> None:
        value = getattr(self.found.roles, role)
        shown = list(value) if isinstance(value, tuple) else value
        stored(widget, label, shown, lambda chosen: self.set_role(role, chosen), **options)


def open_editor(project: Project) -> Editor | None:
    """None if the project has no file to read. While a job reads it, the page ends here."""
    draft = read_draft(project)
    if draft is None:
        return None
    try:
        request = load.LoadRequest.of(project, draft.setup, data_file)
    except InputError as error:
        st.warning(plain(error), icon=":material/warning:")
        return None
    found = load.stored_inspection(project, request) or _inspect(project, request)
    return Editor(project, draft, request, found)


def _inspect(project: Project, request: load.LoadRequest) -> Inspection:
    if request.is_large:
        job = show_job(project, load.READ)
        if job and job.active:
            st.caption(
                "This file is large, so it is read in the background. You may leave the page."
            )
            st.stop()
        if just_read := load.stored_inspection(project, request):
            return just_read
        gave_up = job is not None and job.state != "done" and request.is_read_by(job)
        if gave_up and not st.button("Read it again", icon=":material/refresh:"):
            return Inspection()
    with st.spinner("Reading the file"):
        found = load.inspect(project, request, scheduler())
    if found is None:
        st.rerun()
    return found
