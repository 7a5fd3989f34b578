"""The backtest: would the policies have held up, had they been trained only on the past?"""

from functools import partial

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.actions import action_button
from pages.ui.shell.display import show_chart, show_report_table
from pages.ui.shell.progress import show_job
from pages.ui.shell.text import plain
from uplift_core.economics import Economics
from uplift_core.jobs.queue import latest_job, start_job
from uplift_core.report.backtest import Backtested
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.workflow.backtest import (
    BACKTEST,
    PERIOD_CHOICES,
    USUAL_PERIODS,
    Backtest,
    current_backtest,
    date_columns,
    default_date_column,
)


def show_backtest(project: Project, run: Run, economics: Economics) -> None:
    st.markdown(
        "Do the policies hold up over time? A backtest cuts the test into periods, trains on the "
        "past, judges on the next period and rolls forward."
    )
    dates = date_columns(run)
    if not dates:
        st.info(
            "This test has no date column. To run a backtest, load a file with the day on which "
            "each customer was sent the offer.",
            icon=":material/info:",
        )
        return
    backtest = None
    with layout.showing_input_errors():
        backtest = current_backtest(project, run)
    _show_form(project, run, dates, backtest)
    if backtest is not None:
        key = backtest.folder.id, run.id, repr(economics)
        _show_results(_backtested(key, run, backtest, economics), run)


def _show_form(project: Project, run: Run, dates: list[str], last: Backtest | None) -> None:
    job = latest_job(project)
    usual = last.record.date_column if last else default_date_column(run)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        column = st.selectbox(
            "Date of the send",
            dates,
            dates.index(usual) if usual else None,
            placeholder="Choose the column",
            width=280,
        )
        periods = st.selectbox(
            "Periods",
            PERIOD_CHOICES,
            PERIOD_CHOICES.index(last.record.periods_asked if last else USUAL_PERIODS),
            width=140,
            help="Each holds about as many customers. The first is only trained on.",
        )
        action_button(
            "Run the backtest",
            partial(start_job, project, BACKTEST, {"date_column": column, "periods": periods}),
            type="secondary" if last else "primary",
            disabled=column is None or (job is not None and job.active),
        )
    if job is not None and job.task == BACKTEST:
        show_job(project, BACKTEST)
    elif job is not None and job.active:
        st.caption("The project is busy with another job. Reload the page when it has finished.")


def _show_results(backtested: Backtested, run: Run) -> None:
    results = backtested.results
    if backtested.study.plan != run.study.plan:
        st.warning("The models have changed since this backtest. Run it again to judge them.")
    if any(result.outdated for result in results.policies.values()):
        st.warning(
            "Models marked out of date learned from other costs. Run it again to refit them."
        )
    with st.container(border=True):
        st.markdown(plain(backtested.text))
    shown = st.multiselect(
        "Policies on the chart",
        list(results.policies),
        backtested.main_policies,
        format_func=backtested.title,
    )
    show_chart(backtested.chart(shown), "The gain in each period")
    for note in backtested.notes:
        st.caption(plain(note))
    show_report_table(backtested.table)


@st.cache_resource(max_entries=3, show_spinner=False)
def _backtested(key: tuple[str, ...], _run: Run, _last: Backtest, _costs: Economics) -> Backtested:
    return _last.at(_run, _costs)
