"""The open project's confirmed data and trained run, for the pages that need them."""

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.navigation import page_link
from pages.ui.shell.progress import show_job
from uplift_core.economics import Economics
from uplift_core.jobs.queue import latest_job
from uplift_core.report.sample_notice import sample_notice
from uplift_core.store.choices import read_economics, read_plan
from uplift_core.store.dataset import DATA
from uplift_core.store.drafts import read_draft
from uplift_core.store.project import Generation, Project
from uplift_core.store.runs import Run, current_run
from uplift_core.store.standing import read_standing
from uplift_core.workflow.decide import Decided, Decision, Targeting
from uplift_core.workflow.load import CONFIRM

NO_DATA = "Add a test and confirm its columns first."


def require_data(project: Project) -> Generation:
    """Stops the page while there is none, or while a large file is on its way in."""
    job = latest_job(project)
    if job and job.task == CONFIRM and (job.active or _has_changes(project)):
        show_job(project, CONFIRM)
        if job.active:
            st.stop()
    data = project.current(DATA)
    if data is None:
        layout.missing_step(NO_DATA, "data")
    note_unconfirmed(project)
    return data


def note_unconfirmed(project: Project) -> None:
    if _has_changes(project):
        st.warning(
            "Your changes on the Data page are not confirmed, so this is the earlier data.",
            icon=":material/warning:",
        )
        page_link("data", ":blue[**Confirm or discard them**]")


def _has_changes(project: Project) -> bool:
    draft = read_draft(project)
    return draft is not None and draft.is_pending


def require_run(project: Project) -> Run:
    """Stops the page unless there are results for the present data. Says what qualifies them."""
    if project.current(DATA) is None:
        layout.missing_step(NO_DATA, "data")
    run = current_run(project)
    if run is None:
        layout.missing_step("Train the models first.", "train")
    if run.is_outdated(project):
        layout.missing_step("The data has changed since the last training. Train again.", "train")
    # One container, so that a notice coming or going does not move the cursor in a form below.
    with st.container():
        note_unconfirmed(project)
        _note_new_plan(project, run)
        if run.record.totals and (notice := sample_notice(run.study, read_economics(project))):
            st.info(notice, icon=":material/hub:")
    return run


def _note_new_plan(project: Project, run: Run) -> None:
    """New costs alone outdate only a model or two, which the pages mark by name."""
    if read_plan(project) != run.record.plan and (reason := read_standing(project).outdated_by):
        warn_outdated(reason)
        page_link("train", ":blue[**Train again**]", icon=":material/play_arrow:")


def warn_outdated(reason: str) -> None:
    st.warning(f"**Results are outdated.** {reason}", icon=":material/update:")


def decided_for(run: Run, economics: Economics, targeting: Targeting | None = None) -> Decided:
    """Kept between redraws. A policy or a cap that the run does not have is left out."""
    unlimited = _unlimited(run.id, repr(economics), run, economics)
    if targeting is None:
        return unlimited
    targeting = targeting.fitted_to(unlimited.decision)
    return _limited(run.id, repr((economics, targeting)), unlimited, targeting)


def decision_for(run: Run, economics: Economics) -> Decision:
    return decided_for(run, economics).decision


@st.cache_resource(max_entries=3, show_spinner=False)
def _unlimited(run_id: str, costs: str, _run: Run, _economics: Economics) -> Decided:
    """Streamlit keys the cache on the arguments without an underscore."""
    return Decided.at(_run, _economics)


@st.cache_resource(max_entries=3, show_spinner=False)
def _limited(run_id: str, settings: str, _decided: Decided, _targeting: Targeting) -> Decided:
    return _decided.within(_targeting)
