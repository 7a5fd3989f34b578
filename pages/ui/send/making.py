"""The form that makes a list."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import streamlit as st

from pages.ui.policy import budget
from pages.ui.policy.verdict import warn_without_costs
from pages.ui.send.audience import choose_audience, save, save_audience
from pages.ui.send.examining import ask_about_audience, choose_list_day, show_remembered
from pages.ui.send.holdout import choose_holdout, choose_slice
from pages.ui.send.opt_outs import ask_about_opt_outs, choose_opt_outs
from pages.ui.send.reading import ask
from pages.ui.shell import layout, state
from pages.ui.shell.actions import action_button
from pages.ui.shell.navigation import page_link
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.campaign.request import AUDIENCE_SETTINGS, OPT_OUT_SETTINGS, ListRequest
from uplift_core.errors import InputError
from uplift_core.jobs.queue import SCHEDULER, Job, start_job
from uplift_core.reading.questions import Question
from uplift_core.report.campaign_text import limits_in_words
from uplift_core.server.settings import scheduler
from uplift_core.store.campaign_drafts import SendDraft, read_send_draft
from uplift_core.store.project import LONGEST_NAME, Project
from uplift_core.store.runs import Run
from uplift_core.workflow.executor import scheduler_for
from uplift_core.workflow.send import MADE_FROM, SCORE
from uplift_core.workflow.send_form import ListForm


def show_form(project: Project, form: ListForm, job: Job | None) -> None:
    try:
        policy = form.policy
    except InputError as error:
        layout.missing_step(str(error), "policy")
    run, decision, targeting = form.run, form.decision, form.targeting
    draft = read_send_draft(project)
    warn_without_costs(decision)
    top = st.container(border=True, horizontal=True, vertical_alignment="center")
    asking = st.container()
    left, right = st.columns(2, border=True)
    with left:
        audience = choose_audience(project, form, draft)
        with layout.showing_input_errors():
            source = audience.source if audience else None
            choose_list_day(project, form, source, draft.sent)
            show_remembered(project, run)
        has_opt_outs_read = choose_opt_outs(project, form.id_name(audience))
    request = None
    with right:
        if audience is not None:
            holdout = choose_holdout(project, form, draft, audience)
            request = ListRequest(
                audience=audience.source,
                id_column=audience.id_column,
                holdout=holdout,
                random_share=choose_slice(project, draft, audience),
                name=draft.name.strip() or None,
                sent=draft.sent if audience.source else None,
            )
        stored(
            st.text_input,
            "Campaign name",
            draft.name,
            lambda name: save(project, name=name),
            max_chars=LONGEST_NAME,
            placeholder="Optional: today's date otherwise",
        )
    can_start = request is not None and has_opt_outs_read and not (job and job.active)
    with top:
        with st.container(gap=None):
            origin = "the verdict" if targeting.policy is None else "your choice"
            limits = limits_in_words(targeting, decision.dr_scores.economics.currency)
            st.markdown(f"Policy: **{plain(policy.title)}** ({origin}), with {plain(limits)}.")
            page_link("policy", ":blue[Change the policy, or set a budget]", budget.TAB)
        start = partial(_start, project, request, draft)
        icon = ":material/playlist_add_check:"
        action_button("Make the list", start, type="primary", icon=icon, disabled=not can_start)
    if can_start and request and job and job.questions and _is_as_asked(job, request):
        with asking, layout.showing_input_errors():
            _ask(project, run, job.questions, draft, start)


def _ask(
    project: Project,
    run: Run,
    questions: tuple[Question, ...],
    draft: SendDraft,
    start: Callable[[], None],
) -> None:
    ask_about_audience(project, run, questions, draft.sent)
    others = [each for each in questions if each.setting not in OPT_OUT_SETTINGS]
    ask_about_opt_outs(project, questions, None if others else start)
    for question in others:
        if question.setting not in AUDIENCE_SETTINGS and draft.audience:
            ask(question, draft.audience, partial(save_audience, project))


def _is_as_asked(job: Job, request: ListRequest) -> bool:
    """A question holds only for the audience that it was about."""
    asked = job.arguments["audience"] and job.arguments["audience"]["path"]
    now = request.audience and request.audience.path
    return bool((asked, job.arguments["id_column"]) == (now, request.id_column))


def _start(project: Project, request: ListRequest | None, draft: SendDraft) -> None:
    assert request
    arguments = asdict(request) | {MADE_FROM: asdict(draft)}
    start_job(project, SCORE, arguments | {SCHEDULER: scheduler_for(request.audience, scheduler())})
    state.forget_campaign()
