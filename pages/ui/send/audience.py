"""Whom the list is chosen from."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.data.picker import pick_file
from pages.ui.send.reading import ask, column_names, located, show_file, stamp
from pages.ui.shell import layout
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.campaign.audience import audience_id
from uplift_core.campaign.request import ListRequest
from uplift_core.data import demo
from uplift_core.data.audience import ROW_NUMBER, read_chunks
from uplift_core.data.summary import Summary
from uplift_core.reading.files import file_format
from uplift_core.reading.names import find
from uplift_core.reading.partitions import list_partitions
from uplift_core.reading.parts import open_parts
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import SendDraft, change_send_draft
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.workflow import demo_project

PROBE_ROWS = 2_000


@dataclass(frozen=True)
class ChosenAudience:
    """`source` is located, and None for the test's own customers."""

    rows: int
    id_name: str
    source: Source | None = None
    id_column: str | None = None


def save(project: Project, **changes: Any) -> None:
    change_send_draft(project, lambda draft: replace(draft, **changes))


def save_audience(project: Project, source: Source) -> None:
    save(project, audience=source)


def choose_audience(
    project: Project, run: Run, draft: SendDraft, columns: list[str]
) -> ChosenAudience | None:
    """None until there is one that can be scored."""
    summary, is_demo = run.dataset.summary, run.dataset.is_demo
    options = {
        **({"demo": f"The demo's audience ({demo.AUDIENCE_ROWS:,})"} if is_demo else {}),
        "test": f"The test's own customers ({summary.rows:,})",
        "file": "A file of other customers",
    }
    if run.dataset.whole:  # The project holds only a sample of them.
        del options["test"]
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
    id_name = summary.id_column or ROW_NUMBER
    if who == "test":
        return ChosenAudience(summary.rows, id_name)
    if who == "demo":
        path = demo_project.audience_file(project)
        return ChosenAudience(demo.AUDIENCE_ROWS, id_name, Source(str(path)))
    with layout.showing_input_errors():
        return _from_file(project, run, draft, columns)
    return None


def _from_file(
    project: Project, run: Run, draft: SendDraft, columns: list[str]
) -> ChosenAudience | None:
    if draft.audience is None:
        if picked := pick_file("CSV, Excel or Parquet", f"audience {draft.files_taken}"):
            source = Source(picked.add_to(project))
            save(
                project,
                audience=source,
                id_column=None,
                sent=None,
                files_taken=draft.files_taken + 1,
            )
            st.rerun()
        return None
    change = partial(save_audience, project)
    show_file(draft.audience, partial(save, project, audience=None, sent=None), change)
    source, summary = located(project, draft.audience), run.dataset.summary
    try:
        names = column_names(source)
        if summary.id_column is None or find(summary.id_column, names) is None:
            _choose_id(project, draft, names, summary.id_column)
        request = ListRequest(source, draft.id_column)
        audience = _examined(stamp(source), run.id, draft.id_column, columns, request, summary)
    except Unanswered as asked:
        ask(asked.question, draft.audience, change)
        return None
    known_by = "their row number" if audience.id_name == ROW_NUMBER else code(audience.id_name)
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
    file: str,
    run_id: str,
    chosen_id: str | None,
    columns: list[str],
    _request: ListRequest,
    _summary: Summary,
) -> ChosenAudience:
    source, id_column = _request.audience, audience_id(_request, _summary)
    assert source
    next(read_chunks(source, _summary.readings, id_column, columns, PROBE_ROWS))
    if file_format(source.parts[0]) == "partitions":
        rows = sum(partition.rows for partition in list_partitions(source.path))
    else:
        rows = sum(map(len, open_parts(source.parts).blocks()))
    return ChosenAudience(rows, id_column or ROW_NUMBER, source, chosen_id)
