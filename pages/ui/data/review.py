"""What was read, what is still open, and the click that confirms it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.ui.data import columns, start
from pages.ui.data.editor import Editor
from pages.ui.data.picker import files_key, pick_file
from pages.ui.data.questions import choice_buttons, show_check
from pages.ui.shell import layout, state
from pages.ui.shell.actions import action_button
from pages.ui.shell.progress import show_job
from pages.ui.shell.text import code, plain
from uplift_core.data.summary import Summary
from uplift_core.jobs.queue import latest_job
from uplift_core.reading.notes import Note
from uplift_core.report import formats
from uplift_core.report.outcome_words import direction_sentence
from uplift_core.server.settings import scheduler
from uplift_core.store.dataset import DATA, read_dataset
from uplift_core.store.drafts import discard_changes, file_name, read_draft
from uplift_core.store.project import Project
from uplift_core.workflow import load as intake

MAIN_ROLES = ("treatment", "control", "outcome")
STACKING_HINT = "If each arm has its own file, add the others under “Sheets and more files”."
NOTES_WITHOUT_SCROLLING = 8


def file_line(editor: Editor) -> None:
    found, facts = editor.found, [code(editor.draft.setup.file_name)]
    if editor.source.sheet:
        facts.append(f"sheet {code(editor.source.sheet)}")
    if more := len(editor.source.stacked):
        facts.append(f"{more} more stacked below it")
    if features := editor.source.features:
        facts.append(f"features from {code(features.sheet or file_name(features.path))}")
    if found.readings:
        facts += [f"{formats.count(found.rows)} rows", f"{len(found.readings):,} columns"]
    st.markdown(":material/description: " + " · ".join(facts))


def open_points(editor: Editor) -> None:
    found = editor.found
    if found.problem:
        st.error(plain(found.problem), icon=":material/error:")
        if not found.readings:
            columns.undo_readings(editor)
    for question in found.questions:
        if question.setting in MAIN_ROLES:
            hint = STACKING_HINT if question.setting == "treatment" else ""
            st.info(f"{plain(question.text)} Choose it above. {hint}", icon=":material/help:")
        elif question.setting == "sheet" and editor.source.stacked:
            st.info(f"{plain(question.text)} Choose it below.", icon=":material/help:")
        else:
            st.info(plain(question.text), icon=":material/help:")
            choice_buttons(editor.project, question)
    for check in found.summary.stops if found.summary else ():
        show_check(check, lambda asked: choice_buttons(editor.project, asked))


def confirmation(editor: Editor) -> None:
    project, summary = editor.project, editor.found.summary
    data = project.current(DATA)
    in_use = read_dataset(data).summary if data else None
    is_confirmed = bool(summary) and summary == in_use and not editor.draft.is_pending
    if summary:
        st.markdown(_in_short(summary))
    if summary and in_use and summary.roles.outcome != in_use.roles.outcome:
        st.caption("A new outcome needs its own value. Enter it again on the Policy page.")
    if (job := latest_job(project)) and job.active and job.task == intake.CONFIRM:
        show_job(project, intake.CONFIRM)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if is_confirmed:
            st.badge("Confirmed", icon=":material/check:", color="green")
            layout.next_step("experiment")
        elif summary:
            # While a question is open, its recommended answer is the next thing to press.
            kind = "secondary" if summary.stops else "primary"
            action_button("Confirm and continue", partial(_confirm, editor), type=kind)
        if data and editor.draft.is_pending:
            _offer_discard(project)


def _confirm(editor: Editor) -> None:
    with st.spinner("Saving"):
        intake.confirm(editor.project, editor.request, scheduler())
    state.go_to("experiment")


def notes(notes: Sequence[Note]) -> None:
    if not notes:
        return
    st.subheader("Rows dropped and values changed", anchor=False)
    is_long = len(notes) > NOTES_WITHOUT_SCROLLING
    with st.container(height=240 if is_long else "content"):
        st.markdown("\n".join(f"- {plain(note.text)}" for note in notes))


def another_file(project: Project, is_needed: bool) -> None:
    draft = read_draft(project)
    is_demo = draft is not None and draft.setup.is_demo
    with st.expander("Use another file", expanded=is_needed), layout.showing_input_errors():
        if is_demo:
            st.caption("Your own file starts a new project, without the demo's costs.")
        elif project.current(DATA):
            st.caption("It replaces this project's data once you confirm it. Costs carry over.")
        key = files_key(project, draft.setup.source if draft else None)
        if picked := pick_file(start.FORMATS, key):
            start.replace_file(project, picked)


def without_file(project: Project) -> None:
    """For a project from the command line, or one whose file is gone."""
    data = project.current(DATA)
    if data:
        dataset = read_dataset(data)
        summary, roles = dataset.summary, dataset.summary.roles
        st.markdown(f":material/description: {code(dataset.file_name)}")
        with st.container(border=True):
            st.markdown(
                f"Who got what: {code(roles.treatment)} · Control group: {code(roles.control)} · "
                f"Outcome: {code(roles.outcome)} · Customer ID: {code(roles.id or 'row numbers')}"
            )
            st.markdown(_in_short(summary))
            st.markdown(plain(direction_sentence(summary.outcome)))
            st.caption("The data is here but its file is not. To change a role, load it again.")
        if (draft := read_draft(project)) and draft.is_pending:
            _offer_discard(project)
        layout.next_step("experiment")
        notes(summary.notes)
        columns.feature_lists(summary)
        with st.expander("How each column was read"):
            columns.reading_table(summary.readings)
    another_file(project, is_needed=data is None)


def _offer_discard(project: Project) -> None:
    discard = layout.showing_input_errors()(discard_changes)
    st.button("Discard changes", on_click=discard, args=(project,))
    st.caption("The other pages keep the earlier data until you confirm.")


def _in_short(summary: Summary) -> str:
    arms = ", ".join(f"{code(arm.name)} ({formats.count(arm.rows)})" for arm in summary.arms)
    customers = formats.count(sum(arm.rows for arm in summary.arms))
    return f"**{customers} customers** in {len(summary.arms)} arms: {arms}."
