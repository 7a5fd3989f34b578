"""The open project's confirmed data, and the notice of changes that are not confirmed."""

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.navigation import page_link
from pages.ui.shell.progress import show_job
from uplift_core.jobs.queue import latest_job
from uplift_core.store.dataset import DATA
from uplift_core.store.drafts import read_draft
from uplift_core.store.project import Generation, Project
from uplift_core.workflow.load import CONFIRM

NO_DATA = "Add a test and confirm its columns first."


def require_data(project: Project) -> Generation:
    """Stops the page while there is none, or while a large file is on its way in."""
    job = latest_job(project)
    if job and job.task == CONFIRM and (job.active or _has_changes(project)):
        show_job(project, CONFIRM)
        if job.active:
            st.stop()
    data = project.current(DATA)
    if data is None:
        layout.missing_step(NO_DATA, "data")
    note_unconfirmed(project)
    return data


def note_unconfirmed(project: Project) -> None:
    if _has_changes(project):
        st.warning(
            "Your changes on the Data page are not confirmed, so this is the earlier data.",
            icon=":material/warning:",
        )
        page_link("data", ":blue[**Confirm or discard them**]")


def _has_changes(project: Project) -> bool:
    draft = read_draft(project)
    return draft is not None and draft.is_pending
