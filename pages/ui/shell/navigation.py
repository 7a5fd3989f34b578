"""The sidebar. Streamlit's own menu would drop the open project from the address."""

import json
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import streamlit as st

from pages.ui.shell import state
from pages.ui.shell.steps import JOURNEY, PROJECTS, STEPS
from pages.ui.shell.text import plain
from uplift_core.errors import InputError
from uplift_core.store.project import Project

CAMPAIGN_PAGES = ("send", "results")


def current_page() -> Any:
    # No icon here: the browser would fetch it from an outside host, as the tab's icon.
    pages = [st.Page(step.script, title=step.title) for step in STEPS.values()]
    return st.navigation(pages, position="hidden")


def page_link(page: str, label: str | None = None, view: str = "", **options: Any) -> None:
    """A link that stays in the open project and campaign. `view` names the tab to open."""
    query = state.project_query() | ({state.VIEW_PARAMETER: view} if view else {})
    if page in CAMPAIGN_PAGES and (campaign := state.current_campaign()):
        query[state.CAMPAIGN_PARAMETER] = campaign
    st.page_link(STEPS[page].script, label=label, query_params=query, **options)


def project_link(project: Project, label: str, page: str = "data", **options: Any) -> None:
    """A link into another project. Unlike `state.open_project`, one Back undoes it."""
    query = {state.PROJECT_PARAMETER: project.id}
    st.page_link(STEPS[page].script, label=label, query_params=query, **options)


def sidebar(logo: Path, script: Path) -> None:
    with st.sidebar:
        # Not st.logo, which links to the first page and so drops the open project.
        st.container(key="logo").image(str(logo), width=140, alt="Liftboard")
        with st.container(border=True, gap=None):
            st.caption("Project")
            st.markdown(f"**{plain(_project_name())}**")
        for stage, steps in groupby(JOURNEY, key=lambda step: step.stage):
            st.caption(stage)
            for step in steps:
                page_link(step.name, icon=step.icon, width="stretch")
        st.space("xsmall")
        page_link(PROJECTS.name, icon=PROJECTS.icon, width="stretch")
        # Here, where its empty element moves nothing.
        source = f"const PAGE_NAMES = {json.dumps(list(STEPS))};\n{script.read_text('utf-8')}"
        st.html(f"<script>{{{source}}}</script>", unsafe_allow_javascript=True)


def _project_name() -> str:
    # The page itself says why a project does not open.
    with suppress(InputError):
        if project := state.current_project():
            return project.name
    return "None open"
