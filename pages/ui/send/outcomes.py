"""Taking a campaign's later outcomes."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.ui import layout, state
from pages.ui.data.picker import pick_file
from pages.ui.progress import show_job
from pages.ui.send.reading import ask, column_names, located, show_file
from pages.ui.stored import stored
from uplift_core.campaign.outcomes import EVERY_ROW, Outcomes
from uplift_core.campaign.record import RANDOM
from uplift_core.data.names import find
from uplift_core.data.questions import Unanswered
from uplift_core.data.source import Source
from uplift_core.project import demo_campaign
from uplift_core.project.campaign_drafts import (
    OutcomesDraft,
    change_outcomes_draft,
    read_outcomes_draft,
)
from uplift_core.project.campaigns import Campaign
from uplift_core.project.home import Home
from uplift_core.project.measuring import project_from_slice
from uplift_core.project.outcome_intake import MEASURE, Request, take_in
from uplift_core.project.store import Project


def take_outcomes(project: Project, campaign: Campaign) -> Outcomes | None:
    """Measures the campaign once the file and its columns are settled."""
    draft = read_outcomes_draft(campaign)
    if draft.source is None:
        _pick(project, campaign, draft)
        return None
    show_file(draft.source, lambda: _save(project, campaign, source=None, is_pending=False))
    try:
        outcomes = _choose_columns(project, campaign, draft, located(project, draft.source))
        if draft.question:
            raise Unanswered(draft.question)
        if outcomes and draft.is_pending:
            _measure(project, campaign, Request(campaign.record.name, draft, outcomes))
            return None
    except Unanswered as asked:
        ask(asked.question, draft.source, lambda source: _save(project, campaign, source=source))
        return None
    return outcomes


def offer_next_test(project: Project, campaign: Campaign, outcomes: Outcomes | None) -> None:
    if not (customers := campaign.record.count(*RANDOM)):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"The random slice of {customers:,} customers is a fresh test. It opens as a new "
            "project with this campaign's costs, ready to train."
        )
        if st.button("Make it a new test", icon=":material/science:", disabled=outcomes is None):
            with layout.showing_input_errors():
                state.open_project(project_from_slice(Home(), campaign), "data")


def _measure(project: Project, campaign: Campaign, request: Request) -> None:
    job = show_job(project, MEASURE)
    if job and job.active:
        return
    gave_up = job is not None and job.state != "done" and request.is_task_of(job)
    if gave_up and not st.button("Measure again", icon=":material/refresh:"):
        return
    with st.spinner("Measuring"):
        take_in(project, campaign, request)
    st.rerun()


def _pick(project: Project, campaign: Campaign, draft: OutcomesDraft) -> None:
    st.markdown(
        "Add what all customers did after the send, over as long a time as in the test. The file "
        "may hold buyers only, and several orders a customer."
    )
    key = f"outcomes {campaign.record.name} {draft.files_taken}"
    picked = pick_file("CSV, Excel or Parquet", key)
    reference = picked.add_to(project) if picked else None
    if demo_campaign.can_simulate(campaign) and st.button(
        "Use simulated orders", type="primary", icon=":material/play_arrow:"
    ):
        reference = demo_campaign.store_simulated_orders(project, campaign)
    if reference:
        taken = OutcomesDraft(Source(reference), is_pending=True, files_taken=draft.files_taken + 1)
        change_outcomes_draft(project, campaign, lambda _: taken)
        st.rerun()


def _choose_columns(
    project: Project, campaign: Campaign, draft: OutcomesDraft, source: Source
) -> Outcomes | None:
    names, test = column_names(source), campaign.test
    outcome = find(test.outcome_name, names) if draft.outcome is None else draft.outcome
    id_column = draft.id_column or find(campaign.record.id_name, names)
    left, right = st.columns(2)
    stored(
        left.selectbox,
        "Customer ID",
        id_column,
        lambda c: _save(project, campaign, id_column=c),
        options=names,
        index=None,
    )
    stored(
        right.selectbox,
        "Outcome",
        outcome,
        lambda c: _save(project, campaign, outcome=c),
        options=[*names, *([EVERY_ROW] if test.is_yes_no else [])],
        index=None,
        format_func=lambda name: name or "None: every row counts as a yes",
        help="It must be the same measure as the test's outcome.",
    )
    if outcome is None or id_column is None:
        st.info("Choose both columns to see the result.", icon=":material/info:")
        return None
    return Outcomes(source, outcome, id_column)


def _save(project: Project, campaign: Campaign, **changes: Any) -> None:
    change_outcomes_draft(project, campaign, lambda draft: replace(draft, **changes))
