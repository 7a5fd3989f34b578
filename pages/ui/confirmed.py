"""The open project's confirmed data, for the pages that come before any results."""

import streamlit as st

from pages.ui import layout
from pages.ui.navigation import page_link
from pages.ui.progress import show_job
from uplift_core.project.dataset import DATA
from uplift_core.project.drafts import read_draft
from uplift_core.project.intake import CONFIRM
from uplift_core.project.jobs import latest_job
from uplift_core.project.store import Generation, Project


def require_data(project: Project) -> Generation:
    """Stops the page while there is none, or while a large file is on its way in."""
    job, draft = latest_job(project), read_draft(project)
    is_pending = draft is not None and draft.is_pending
    if job and job.task == CONFIRM and (job.active or is_pending):
        show_job(project, CONFIRM)
        if job.active:
            st.stop()
    data = project.current(DATA)
    if data is None:
        layout.missing_step("Add a test and confirm its columns first.", "data")
    if is_pending:
        st.warning(
            "Your changes on the Data page are not confirmed, so this is the earlier data.",
            icon=":material/warning:",
        )
        page_link("data", ":primary[**Confirm or discard them**]")
    return data
