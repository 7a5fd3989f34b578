"""The form that makes a list."""

from dataclasses import asdict, replace

import streamlit as st

from pages.ui import budget, layout, state
from pages.ui.navigation import page_link
from pages.ui.send.audience import choose_audience, choose_suppression, save
from pages.ui.send.holdout import choose_holdout, choose_slice
from pages.ui.stored import stored
from pages.ui.text import plain
from pages.ui.verdict import warn_without_costs
from uplift_core.campaign.audience import columns_needed
from uplift_core.campaign.planning import sendable_policy
from uplift_core.campaign.request import NO_MATCH, Request
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.errors import InputError
from uplift_core.project.campaign_drafts import read_send_draft
from uplift_core.project.jobs import Job, on_cluster, start_job
from uplift_core.project.runs import Run
from uplift_core.project.sending import SCORE
from uplift_core.project.store import LONGEST_NAME, Project
from uplift_core.report.campaign_text import limits_in_words
from uplift_core.server.settings import scheduler
from uplift_core.study.decision import Decision
from uplift_core.study.targeting import Targeting


def show_form(
    project: Project, run: Run, decision: Decision, targeting: Targeting, job: Job | None
) -> None:
    try:
        policy = sendable_policy(decision, targeting)
    except InputError as error:
        layout.missing_step(str(error), "policy")
    draft, accounts = read_send_draft(project), decision.accounts
    warn_without_costs(decision)
    top = st.container(border=True, horizontal=True, vertical_alignment="center")
    left, right = st.columns(2, border=True)
    with left:
        audience = choose_audience(project, run, draft, columns_needed(accounts, policy))
        id_name = audience.id_name if audience else run.dataset.summary.id_column or ROW_NUMBER
        suppress = choose_suppression(project, draft, id_name)
    request = None
    with right:
        if audience is not None:
            holdout = choose_holdout(project, run, decision, targeting, draft, audience)
            request = Request(
                audience=audience.source,
                id_column=audience.id_column,
                suppress=tuple(suppress or ()),
                holdout=holdout,
                random_share=choose_slice(project, draft, audience),
                name=draft.name.strip() or None,
            )
        stored(
            st.text_input,
            "**Campaign name**",
            draft.name,
            lambda name: save(project, name=name),
            max_chars=LONGEST_NAME,
            placeholder="Optional: today's date otherwise",
        )
    can_start = request is not None and suppress is not None and not (job and job.active)
    with top:
        with st.container(gap=None):
            source = "the verdict" if targeting.policy is None else "your choice"
            limits = limits_in_words(targeting, accounts.economics.currency)
            st.markdown(f"Policy: **{plain(policy.title)}** ({source}), with {plain(limits)}.")
            page_link("policy", ":blue[Change the policy, or set a budget]", budget.TAB)
        start = layout.showing_input_errors()(_start)
        if can_start and request and job and NO_MATCH in job.error and _is_as_asked(job, request):
            confirmed = replace(request, allow_no_match=True)
            st.button("It is the right list: go on", on_click=start, args=(project, confirmed))
        st.button(
            "Make the list",
            type="primary",
            icon=":material/playlist_add_check:",
            disabled=not can_start,
            on_click=start,
            args=(project, request),
        )


def _is_as_asked(job: Job, request: Request) -> bool:
    """A confirmation holds only for the files that the question was about."""
    asked = [source["path"] for source in job.arguments["suppress"]]
    audience = job.arguments["audience"] and job.arguments["audience"]["path"]
    now = request.audience and request.audience.path
    return (asked, audience) == ([source.path for source in request.suppress], now)


def _start(project: Project, request: Request) -> None:
    start_job(project, SCORE, asdict(request) | on_cluster(request.audience, scheduler()))
    state.forget_campaign()
