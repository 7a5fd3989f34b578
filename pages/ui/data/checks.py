"""A check's finding, with the questions that would lift it."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.ui.shell.navigation import page_link
from pages.ui.shell.text import plain
from uplift_core.data.summary import Check
from uplift_core.reading.questions import Question

MOST_QUESTIONS = 20


def show_stops(stops: Sequence[Check], ask: Callable[[Question], None] | None = None) -> None:
    """For the pages after Data."""
    for check in stops:
        show_check(check, ask)
    if stops:
        page_link("data", ":blue[**Put it right on the Data page**]", icon=":material/edit:")


def show_check(check: Check, ask: Callable[[Question], None] | None = None) -> None:
    """For a warning or a stop."""
    questions = check.questions if ask else ()
    asks_apart = len(questions) > 1 and check.is_only_questions
    if check.level == "stop":
        message = f"{len(questions):,} questions follow." if asks_apart else plain(check.message)
        st.error(f"**{check.name}: this blocks training.** {message}", icon=":material/block:")
    else:
        st.warning(f"**{check.name}.** {plain(check.message)}", icon=":material/warning:")
    if ask is None:
        return
    for question in questions[:MOST_QUESTIONS]:
        if asks_apart or question.text not in check.message:
            st.markdown(plain(question.text))
        ask(question)
    if more := len(questions[MOST_QUESTIONS:]):
        st.caption(f"{more:,} more questions follow these.")
