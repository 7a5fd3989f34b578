"""The frame of a page: its question at the top, its next step at the end, and its messages."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.ui.shell import state
from pages.ui.shell.navigation import page_link
from pages.ui.shell.steps import STEPS
from pages.ui.shell.text import plain
from uplift_core.errors import InputError
from uplift_core.store.project import Project

UNEXPECTED = (
    "Something went wrong on this page. Reload it to carry on. "
    "The details are in the terminal where Liftboard was started."
)


def header(page: str) -> DeltaGenerator:
    """Returns the row that it is in, which has room on the right for a choice of what to show."""
    step = STEPS[page]
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row.container(gap=None):
        st.title(step.title, anchor=False)
        st.markdown(f":gray[{step.question}]")
    return row


def answer_card() -> DeltaGenerator:
    """Holds the answer to the page's question, so a page has one."""
    return st.container(key="answer", gap="xsmall")


def answer(headline: str, *paragraphs: str) -> DeltaGenerator:
    """All are plain text. Returns the card, for whatever else belongs in it."""
    card = answer_card()
    card.subheader(plain(headline), anchor=False)
    for paragraph in paragraphs:
        card.markdown(plain(paragraph))
    return card


def tabs(views: Mapping[str, Callable[[], object]]) -> None:
    """Only the open tab is worked out, and the address remembers which it is."""
    drawn = st.tabs(list(views), key=state.VIEW_PARAMETER, on_change="rerun", bind="query-params")
    for tab, show in zip(drawn, views.values(), strict=True):
        if tab.open:
            with tab:
                show()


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
    onward_link(page, f"Go to {STEPS[page].title}")
    st.stop()


def next_step(page: str, label: str | None = None) -> None:
    onward_link(page, f"Next: {plain(label or STEPS[page].title)}")


def onward_link(page: str, label: str) -> None:
    arrow = ":material/arrow_forward:"
    with st.container(key=f"onward {label}", width="content"):
        page_link(page, f":blue[**{label}**]", icon=arrow, icon_position="right")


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
