"""The draft that the Data page shows and changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from pages.ui.progress import show_job
from pages.ui.stored import stored
from pages.ui.text import plain
from uplift_core.data.source import Source
from uplift_core.errors import InputError
from uplift_core.project import intake
from uplift_core.project.drafts import Draft, Setup, change_setup, read_draft
from uplift_core.project.inspection import Inspection
from uplift_core.project.store import Project
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler


@dataclass(frozen=True)
class Editor:
    project: Project
    draft: Draft
    request: intake.LoadRequest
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
        request = intake.LoadRequest.of(project, draft.setup, data_file)
    except InputError as error:
        st.warning(plain(error), icon=":material/warning:")
        return None
    found = intake.stored_inspection(project, request) or _inspect(project, request)
    return Editor(project, draft, request, found)


def _inspect(project: Project, request: intake.LoadRequest) -> Inspection:
    if request.is_large:
        job = show_job(project, intake.READ)
        if job and job.active:
            st.caption(
                "This file is large, so it is read in the background. You may leave the page."
            )
            st.stop()
        if just_read := intake.stored_inspection(project, request):
            return just_read
        gave_up = job is not None and job.state != "done" and request.is_read_by(job)
        if gave_up and not st.button("Read it again", icon=":material/refresh:"):
            return Inspection()
    with st.spinner("Reading the file"):
        found = intake.inspect(project, request, scheduler())
    if found is None:
        st.rerun()
    return found
