"""Taking a campaign's later outcomes, and showing what it earned beside its forecast."""

from functools import partial

import streamlit as st

from pages.ui.data.picker import pick_file
from pages.ui.results.outcome_choices import OutcomeForm
from pages.ui.send.reading import column_names, located, show_file
from pages.ui.shell import layout, state
from pages.ui.shell.actions import action_button
from pages.ui.shell.display import show_chart, show_figures, show_report_table
from pages.ui.shell.progress import show_job
from pages.ui.shell.text import plain
from uplift_core.campaign.record import RANDOM
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source
from uplift_core.report import campaign_text as text
from uplift_core.report.key_figures import result_figures
from uplift_core.report.profit_figures import result_chart
from uplift_core.store.campaigns import Campaign
from uplift_core.store.home import Home
from uplift_core.store.project import Project
from uplift_core.workflow import demo_project
from uplift_core.workflow.measure import (
    MEASURE,
    MeasureJob,
    Measurement,
    OutcomesDraft,
    change_outcomes_draft,
    has_next_test,
    last_measurement,
    project_from_slice,
    read_outcomes_draft,
    remove_outcomes,
    take_in,
)


def show_result(campaign: Campaign, result: Measurement) -> None:
    record, test = campaign.record, campaign.test
    headline = text.result_headline(record, result)
    with layout.answer(headline, text.result_explanation(record, result, test)):
        for warning in result.warnings:
            st.warning(plain(warning), icon=":material/warning:")
    show_figures(result_figures(record, result, test))
    show_chart(result_chart(record, result), "The result beside the forecast")
    show_report_table(text.measured_table(record, result))
    st.caption(plain(" ".join([text.matching_sentence(result), *result.notes])))


def take_outcomes(project: Project, campaign: Campaign) -> None:
    """Measures the campaign, unless the file leaves something to be asked."""
    draft, remove = read_outcomes_draft(campaign), partial(remove_outcomes, project, campaign)
    if draft.source is None:
        if last_measurement(campaign):
            action_button("Remove this result", remove, f"remove {campaign.record.name}")
        _pick(project, campaign, draft.files_taken)
        return
    form = OutcomeForm(project, campaign, draft)
    show_file(draft.source, remove, form.save_source)
    source = located(project, draft.source)
    try:
        names = column_names(source)
    except Unanswered as asked:
        form.ask(asked.questions)
        return
    status = st.container()
    form.show_choices(names)
    with status, layout.showing_input_errors():
        form.ask(draft.questions)
        if draft.is_pending and not draft.questions:
            _measure(project, campaign, MeasureJob(campaign.record.name, draft, source))


def offer_next_test(project: Project, campaign: Campaign) -> None:
    if not (customers := campaign.record.count(*RANDOM)):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"The random slice of {customers:,} customers is a fresh test. It opens as a new "
            "project with this campaign's costs, ready to train."
        )
        action_button(
            "Make it a new test",
            lambda: state.open_project(project_from_slice(Home(), project, campaign), "data"),
            icon=":material/science:",
            disabled=not has_next_test(campaign),
        )


def _measure(project: Project, campaign: Campaign, request: MeasureJob) -> None:
    job = show_job(project, MEASURE)
    if job and job.active:
        return
    start = partial(take_in, project, campaign, request)
    if job is not None and job.state != "done" and request.is_task_of(job):
        action_button("Measure again", start, icon=":material/refresh:")
        return
    with st.spinner("Measuring"):
        start()
    st.rerun()


def _pick(project: Project, campaign: Campaign, files_taken: int) -> None:
    def take(reference: str) -> None:
        taken = OutcomesDraft(Source(reference), is_pending=True, files_taken=files_taken + 1)
        change_outcomes_draft(project, campaign, lambda _: taken)

    st.markdown(
        "Add the orders of all customers, whether or not they were contacted. The file may have "
        "several rows a customer. If it has dates, only orders after the send count."
    )
    picked = pick_file("CSV, Excel or Parquet", f"outcomes {campaign.record.name} {files_taken}")
    if picked:
        take(picked.add_to(project))
        st.rerun()
    if demo_project.can_simulate(campaign):
        action_button(
            "Use simulated orders",
            lambda: take(demo_project.store_simulated_orders(project, campaign)),
            type="primary",
            icon=":material/play_arrow:",
        )
