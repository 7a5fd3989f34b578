"""Whom the list is chosen from."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.data.picker import pick_file
from pages.ui.send.reading import ask, column_names, located, show_file, stamp
from pages.ui.shell import layout
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.reading.names import find
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft
from uplift_core.store.project import Project
from uplift_core.workflow import demo_project
from uplift_core.workflow.send_form import ChosenAudience, ListForm

AUDIENCES = {"demo": "The demo's audience", "test": "The test's own customers"}


def save(project: Project, **changes: Any) -> None:
    change_send_draft(project, lambda draft: replace(draft, **changes))


def save_audience(project: Project, source: Source) -> None:
    save(project, audience=source)


def choose_audience(project: Project, form: ListForm, draft: SendDraft) -> ChosenAudience | None:
    """None until there is one that can be scored."""
    sizes = form.own_audiences
    options = {who: f"{AUDIENCES[who]} ({rows:,})" for who, rows in sizes.items()}
    options["file"] = "A file of other customers"
    who = draft.who if draft.who in options else next(iter(options))
    stored(
        st.radio,
        "Audience",
        who,
        lambda who: save(project, who=who),
        options=list(options),
        format_func=options.__getitem__,
        help="The customers to choose from. A file needs the test's ID and features, in any "
        "order, and no offer or outcome.",
    )
    if who in sizes:
        source = Source(str(demo_project.audience_file(project))) if who == "demo" else None
        return ChosenAudience(sizes[who], form.run.dataset.summary.id_column, source)
    with layout.showing_input_errors():
        return _from_file(project, form, draft)
    return None


def _from_file(project: Project, form: ListForm, draft: SendDraft) -> ChosenAudience | None:
    if draft.audience is None:
        if picked := pick_file("CSV, Excel or Parquet", f"audience {draft.files_taken}"):
            source, taken = Source(picked.add_to(project)), draft.files_taken + 1
            save(project, audience=source, id_column=None, sent=None, files_taken=taken)
            st.rerun()
        return None
    change = partial(save_audience, project)
    show_file(draft.audience, partial(save, project, audience=None, sent=None), change)
    source, summary = located(project, draft.audience), form.run.dataset.summary
    try:
        names = column_names(source)
        if summary.id_column is None or find(summary.id_column, names) is None:
            _choose_id(project, draft, names, summary.id_column)
        audience = _examined(
            (stamp(source), form.run.id, form.columns), draft.id_column, source, form
        )
    except Unanswered as asked:
        ask(asked.question, draft.audience, change)
        return None
    known_by = code(audience.id_name) if audience.id_name else "their row number"
    st.caption(f"{audience.rows:,} rows, with every column needed, known by {known_by}.")
    return audience


def _choose_id(project: Project, draft: SendDraft, names: list[str], usual: str | None) -> None:
    stored(
        st.selectbox,
        "Customer ID",
        draft.id_column,
        lambda c: save(project, id_column=c),
        options=names,
        index=None,
        placeholder="Choose the column" if usual else "Optional",
    )


@st.cache_resource(max_entries=8, show_spinner="Reading the audience")
def _examined(
    key: object, chosen_id: str | None, _source: Source, _form: ListForm
) -> ChosenAudience:
    return _form.look_at(_source, chosen_id)
