"""The frame of a page: its question at the top, its next step at the end, and its messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from pages.ui import state
from pages.ui.navigation import page_link
from pages.ui.steps import STEPS
from pages.ui.text import plain
from uplift_core.errors import InputError
from uplift_core.project.store import Project

UNEXPECTED = (
    "Something went wrong on this page. Reload it to carry on. "
    "The details are in the terminal where Liftboard was started."
)


def header(page: str) -> None:
    step = STEPS[page]
    with st.container(gap=None):
        st.title(step.title, anchor=False)
        st.markdown(f":gray[{step.question}]")


def require_project() -> Project:
    """The open project. Without one, the page says so and ends here."""
    try:
        project = state.current_project()
    except InputError as error:
        missing_step(str(error), "projects")
    if project is None:
        missing_step("Load the results of a test first, or try the demo.", "data")
    return project


def missing_step(message: str, page: str) -> NoReturn:
    """Say what must happen first, link to where it happens, and end the page."""
    st.info(plain(message), icon=":material/info:")
    _onward_link(page, f"Go to {STEPS[page].title}")
    st.stop()


def next_step(page: str, label: str | None = None) -> None:
    _onward_link(page, f"Next: {plain(label or STEPS[page].title)}")


@contextmanager
def showing_input_errors() -> Iterator[None]:
    """Show an InputError as a message in place, and carry on after the block.

    Use it as a decorator on a widget's callback, where an error would leave the page empty.
    """
    try:
        yield
    except InputError as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    """Also Streamlit's handler for errors in callbacks, where True hides its own display."""
    message = str(error) if isinstance(error, InputError) else UNEXPECTED
    st.error(plain(message), icon=":material/error:")
    return True


def _onward_link(page: str, label: str) -> None:
    arrow = ":material/arrow_forward:"
    page_link(page, f":primary[**{label}**]", icon=arrow, icon_position="right")
