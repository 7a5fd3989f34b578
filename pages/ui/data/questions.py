"""What the data cannot settle and what the checks found, put to the user as choices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.fields import number_field
from pages.ui.shell.navigation import page_link
from pages.ui.shell.text import plain
from uplift_core.data.roles import answer
from uplift_core.data.summary import Check
from uplift_core.reading.questions import AFTER_SEND, BEFORE_SEND, Question
from uplift_core.store.drafts import Setup, change_setup
from uplift_core.store.project import Project

WORDING = {
    "blank_outcome": {"zero": "A blank means zero", "drop": "It is unknown: drop those rows"},
    "unreadable_outcome": {"zero": "It means zero", "drop": "It is unknown: drop those rows"},
    "blank_arm": {"keep": "Keep them as an arm", "drop": "Drop those rows"},
    "repeats": {"merge": "Merge into one row a customer", "keep": "Keep every row"},
    "decimal": {"point": "Point, as in 1,234.56", "comma": "Comma, as in 1.234,56"},
    "date_order": {"day-first": "Day first", "month-first": "Month first"},
    "timing": {BEFORE_SEND: "Before the send", AFTER_SEND: "After the send: leave it out"},
    "kind": {
        "number": "Number",
        "yes_no": "Yes or no",
        "date": "Date",
        "category": "Category",
        "text": "Text",
    },
}


def choice_buttons(
    project: Project, question: Question, then: Callable[[], None] = lambda: None
) -> None:
    """`then` is called once the answer is stored."""

    def answered(setup: Setup, choice: str) -> Setup:
        source, roles = answer(setup.source, setup.roles, question, choice)
        return replace(setup, source=source, roles=roles)

    def choose(choice: str) -> None:
        change_setup(project, lambda setup: answered(setup, choice))
        then()

    def plan(share: float | None) -> None:
        change_setup(project, lambda setup: setup.with_planned_share(str(question.column), share))
        then()

    if question.setting == "planned_split":
        arm = str(question.column)
        share_field(arm, None, plan, "asked share", label="Planned share of")
    else:
        offer_choices(question, choose)


def share_field(
    arm: str,
    share: float | None,
    save: Callable[[float | None], None],
    key: str,
    label: str = "Share of",
) -> None:
    limits: dict[str, Any] = {"min_value": 0, "max_value": 100, "percent": True, "optional": True}
    number_field(plain(f"{label} {arm}, %"), share, save, key, width=240, **limits)


def offer_choices(question: Question, choose: Callable[[str], None], about: str = "") -> None:
    """`about` tells apart the same question on two files."""
    with st.container(horizontal=True):
        for choice in question.choices:
            label = question.label(choice) or WORDING.get(question.setting, {}).get(choice, choice)
            is_recommended = choice == question.recommended
            st.button(
                plain(label) + " (recommended)" * is_recommended,
                key=repr((about, question.setting, question.column, choice)),
                type="primary" if is_recommended else "secondary",
                on_click=layout.showing_input_errors()(choose),
                args=(choice,),
            )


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
