"""The day that a list is for, and the questions about an audience that is unlike the test."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.ui.data.questions import offer_choices
from pages.ui.send.audience import save
from pages.ui.send.reading import stamp
from pages.ui.shell import layout
from pages.ui.shell.fields import day_field
from pages.ui.shell.text import code, plain
from uplift_core.campaign.request import AUDIENCE_SETTINGS, SENT, TEST_SENT, AudienceAnswers, Ruling
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Source
from uplift_core.store.audience_answers import (
    forget_rulings,
    is_answered,
    remember,
    told_test_day,
    with_remembered,
)
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.workflow.send_form import ListForm


def choose_list_day(
    project: Project, form: ListForm, source: Source | None, sent: str | None
) -> None:
    """Only for a file, since the test's own customers are as they were on its day."""
    if source is None or not form.has_dates:
        return
    run = form.run
    with st.container(horizontal=True):
        day_field(
            "Day of this send",
            sent,
            partial(_save_day, project),
            width=180,
            help="The audience's dates count as days before this day, as the test's did before "
            "its own. Left empty, it is worked out from the dates.",
        )
        if told := told_test_day(project, run):
            _choose_test_day(project, run, told)
    if sent is None:
        test_sent = with_remembered(project, run, AudienceAnswers()).test_sent
        st.caption(plain(_worked_out(stamp(source), run.id, test_sent, source, form)))


def show_remembered(project: Project, run: Run) -> None:
    rulings = with_remembered(project, run, AudienceAnswers()).rulings
    if not rulings:
        return
    columns = ", ".join(map(code, dict.fromkeys(each.column for each in rulings)))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Your answers about {columns} are remembered.", width="content")
        forget = layout.showing_input_errors()(forget_rulings)
        st.button("Forget them", type="tertiary", on_click=forget, args=(project, run))


def ask_about_audience(
    project: Project, run: Run, questions: Sequence[Question], sent: str | None
) -> None:
    """Those of a failed list's questions that are about its audience's columns and dates."""
    for question in (each for each in questions if each.setting in AUDIENCE_SETTINGS):
        with st.container(border=True):
            st.warning(plain(question.text), icon=":material/help:")
            if question.setting == SENT:
                label = "The day that this list is for (today, for a fresh export)"
                day_field(label, sent, partial(_save_day, project), width=400)
            elif question.setting == TEST_SENT:
                told = told_test_day(project, run)
                _choose_test_day(project, run, told, "The day on which the test was sent")
            elif is_answered(project, run, question):
                st.success("Your answer is saved. Make the list again.", icon=":material/check:")
            else:
                offer_choices(question, partial(_rule, project, run, question))


def _choose_test_day(
    project: Project, run: Run, told: str | None, label: str = "Day of the test's send"
) -> None:
    day_field(label, told, partial(remember, project, run), width=240)


def _save_day(project: Project, day: str | None) -> None:
    save(project, sent=day)


def _rule(project: Project, run: Run, question: Question, choice: str) -> None:
    remember(project, run, rulings=(Ruling.chosen(question, choice),))


@st.cache_data(max_entries=8, show_spinner="Reading the audience's dates")
def _worked_out(
    file: str, run_id: str, test_sent: str | None, _source: Source, _form: ListForm
) -> str:
    return _form.day_in_words(_source, test_sent)
