"""The opt-outs that the project remembers, and the questions about them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from pages.ui.data.picker import pick_file
from pages.ui.send.reading import ask, show_file
from pages.ui.shell import layout
from pages.ui.shell.actions import action_button
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code, plain
from uplift_core.campaign.request import OPT_OUT_SETTINGS
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Source
from uplift_core.server.data_files import data_file
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft, read_send_draft
from uplift_core.store.opt_out_lists import (
    OptOutList,
    OptOuts,
    Sheet,
    adopt_drafted,
    drop_drafted,
    forget_lists,
    is_unanswered,
    keep_answer,
    keep_columns,
    open_opt_outs,
    remembered_lists,
)
from uplift_core.store.project import Project


def choose_opt_outs(project: Project, id_name: str) -> bool:
    """False while a file cannot be read, since no list may be made without it."""
    st.markdown(
        "Never contact",
        help="Lists of opt-outs. The project keeps a copy, and applies it to every list, here and "
        "on the command line, until you remove it.",
    )
    draft, lists = read_send_draft(project), remembered_lists(project)
    for about in lists:
        with layout.showing_input_errors():
            _show_list(project, about, id_name)
    for source in draft.suppress:
        _take(project, source)
    label = "Add another opt-out list" if lists or draft.suppress else "An opt-out list (optional)"
    if picked := pick_file(label, f"suppression {draft.files_taken}"):
        _replace_drafted(project, None, Source(picked.add_to(project)))
        st.rerun()
    return not draft.suppress


def ask_about_opt_outs(
    project: Project, questions: Sequence[Question], go_on: Callable[[], object] | None
) -> None:
    """`go_on` is called with the answer to the only question that is left."""
    lists = {about.key: about for about in remembered_lists(project)}
    still_open = []
    for question in questions:
        if question.setting in OPT_OUT_SETTINGS and question.column in lists:
            opt_outs = _opened(project, lists[question.column])
            if is_unanswered(opt_outs, question):
                still_open.append((question, opt_outs))
    for number, (question, opt_outs) in enumerate(still_open):
        st.warning(plain(question.text), icon=":material/help:")
        then = go_on if len(still_open) == 1 else None
        with st.container(horizontal=True):
            for choice in question.choices:
                is_recommended = choice == question.recommended
                action_button(
                    plain(question.label(choice)) + " (recommended)" * is_recommended,
                    partial(_answer, project, opt_outs, question, choice, then),
                    key=f"opt-outs {question.column} {choice} {number}",
                    type="primary" if is_recommended else "secondary",
                )


def _answer(
    project: Project,
    opt_outs: OptOuts,
    question: Question,
    choice: str,
    then: Callable[[], object] | None,
) -> None:
    keep_answer(project, opt_outs, question, choice)
    if then:
        then()


def _take(project: Project, source: Source) -> None:
    """A file that can be read becomes a remembered list at once."""
    heading, save = st.container(), partial(_replace_drafted, project, source)
    with layout.showing_input_errors():
        try:
            with st.spinner("Reading the opt-outs"):
                adopt_drafted(project, source, data_file)
            st.rerun()
        except Unanswered as asked:
            ask(asked.question, source, save)
    with heading:
        show_file(source, partial(drop_drafted, project, source), save)


def _replace_drafted(project: Project, old: Source | None, new: Source) -> None:
    def change(draft: SendDraft) -> SendDraft:
        others = [each for each in draft.suppress if each not in (old, new)]
        return replace(draft, suppress=(*others, new), files_taken=draft.files_taken + 1)

    change_send_draft(project, change)


def _show_list(project: Project, about: OptOutList, id_name: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/block: {code(about.name)}", width="content")
        with st.popover("Remove", type="tertiary", key=f"removing {about.key}"):
            st.markdown("The customers on this list can then be contacted again.")
            remove = layout.showing_input_errors()(forget_lists)
            arguments = project, [about.key]
            st.button("Remove for good", f"forget {about.key}", on_click=remove, args=arguments)
    opt_outs = _opened(project, about)
    for sheet in opt_outs.sheets:
        _choose_columns(project, opt_outs, sheet, id_name)
    for remark in about.remarks:
        st.caption(plain(remark))


def _choose_columns(project: Project, opt_outs: OptOuts, sheet: Sheet, id_name: str) -> None:
    about = opt_outs.about
    columns = about.columns_in(sheet, id_name)
    rows = f"{len(sheet.cells):,} rows"
    rows = f"The sheet {code(sheet.name)}: {rows}" if sheet.name else rows
    if len(opt_outs.sheets) == 1 and columns == sheet.columns and len(columns) <= 1:
        st.caption(f"{rows}, matched by {code(columns[0])}." if columns else f"{rows}.")
        return
    stored(
        st.multiselect,
        f"{rows}, matched by",
        columns or [],
        partial(keep_columns, project, opt_outs, sheet),
        key=f"columns {about.key} {sheet.name}",
        options=sheet.columns,
        placeholder="Not read" if columns == [] else "Choose the column with the customers' IDs",
    )


def _opened(project: Project, about: OptOutList) -> OptOuts:
    return OptOuts(about, _sheets(about.key, project, about))


@st.cache_resource(max_entries=8, show_spinner=False)
def _sheets(key: str, _project: Project, _about: OptOutList) -> list[Sheet]:
    return open_opt_outs(_project, _about).sheets
