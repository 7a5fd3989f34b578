"""The sidebar. Streamlit's own menu would drop the open project from the address."""

from contextlib import suppress
from typing import Any

import streamlit as st

from pages.ui import state
from pages.ui.steps import JOURNEY, PROJECTS, STEPS
from pages.ui.text import plain
from uplift_core.errors import InputError
from uplift_core.project.store import Project


def current_page() -> Any:
    # No icon here: the browser would fetch it from an outside host, as the tab's icon.
    pages = [st.Page(step.script, title=step.title) for step in STEPS.values()]
    return st.navigation(pages, position="hidden")


def page_link(page: str, label: str | None = None, **options: Any) -> None:
    """A link that stays in the open project."""
    st.page_link(STEPS[page].script, label=label, query_params=state.project_query(), **options)


def project_link(project: Project, label: str, page: str = "data", **options: Any) -> None:
    """A link into another project. Unlike `state.open_project`, one Back undoes it."""
    query = {state.PROJECT_PARAMETER: project.id}
    st.page_link(STEPS[page].script, label=label, query_params=query, **options)


def sidebar() -> None:
    with st.sidebar:
        with st.container(border=True, gap=None):
            st.caption("Project")
            st.markdown(f"**{plain(_project_name())}**")
        with st.container(gap="small"):
            for step in JOURNEY:
                page_link(step.name, icon=step.icon, width="stretch")
        st.space("xsmall")
        page_link(PROJECTS.name, icon=PROJECTS.icon, width="stretch")


def _project_name() -> str:
    # The page itself says why a project does not open.
    with suppress(InputError):
        if project := state.current_project():
            return project.name
    return "None open"
