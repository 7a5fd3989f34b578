"""What a browser tab remembers.

The open project rides in the address, and all else that matters is in the project on disk. So a
refresh, the back button, a second tab and a restart lose nothing, and users share nothing.
"""

from typing import NoReturn

import streamlit as st

from pages.ui.shell.steps import STEPS
from uplift_core.store.home import Home
from uplift_core.store.project import Project

PROJECT_PARAMETER = "project"
CAMPAIGN_PARAMETER = "campaign"
VIEW_PARAMETER = "view"


def current_project() -> Project | None:
    """Raises InputError if the address names a project that is gone or damaged."""
    project_id = current_project_id()
    return Home().open(project_id) if project_id else None


def current_project_id() -> str | None:
    return st.query_params.get(PROJECT_PARAMETER)


def project_query() -> dict[str, str]:
    """What a link must carry to stay in the open project."""
    project_id = current_project_id()
    return {PROJECT_PARAMETER: project_id} if project_id else {}


def open_project(project: Project, page: str = "data") -> NoReturn:
    st.switch_page(STEPS[page].script, query_params={PROJECT_PARAMETER: project.id})


def close_project(page: str = "data") -> NoReturn:
    st.switch_page(STEPS[page].script, query_params={})


def go_to(page: str) -> NoReturn:
    st.switch_page(STEPS[page].script, query_params=project_query())


def current_campaign() -> str | None:
    return st.query_params.get(CAMPAIGN_PARAMETER)


def open_campaign(name: str) -> None:
    st.query_params[CAMPAIGN_PARAMETER] = name


def forget_campaign() -> None:
    """Go back to showing the newest."""
    st.query_params.pop(CAMPAIGN_PARAMETER, None)
