"""The Train button, its job, and what came of it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.ui.policy.verdict import verdict_card
from pages.ui.shell import layout
from pages.ui.shell.actions import action_button
from pages.ui.shell.opened import decided_for, warn_outdated
from pages.ui.shell.progress import show_job
from pages.ui.shell.text import plain
from uplift_core.jobs.queue import Job, latest_job
from uplift_core.models.catalogue import ModelSpec
from uplift_core.report import formats
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler
from uplift_core.store.choices import read_economics, read_plan, read_targeting
from uplift_core.store.dataset import Dataset
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.store.standing import RunStatus
from uplift_core.workflow import train_form
from uplift_core.workflow.sizing import METHODS

WHAT_TRAINING_DOES = (
    "Each model estimates how much each offer changes what a customer does, and is judged only on "
    "customers that it never saw."
)


def start_training(project: Project) -> None:
    train_form.start_training(project, scheduler(), data_file)


def show_training(project: Project) -> Job | None:
    """As `show_job`, but a failure goes once the data, the models or the costs have changed."""
    job = latest_job(project)
    if job and train_form.is_bygone(project, job):
        return None
    return show_job(project, train_form.TRAIN)


def train_button(project: Project, standing: RunStatus, dataset: Dataset) -> None:
    plan, rows = read_plan(project), (dataset.whole or dataset.summary).rows
    if standing.outdated_by:
        warn_outdated(standing.outdated_by)
    with layout.answer(f"Learn from {formats.count(rows)} customers.", WHAT_TRAINING_DOES):
        lines = [f"**To train:** {_titles(standing.to_train) or 'nothing new'}"]
        if standing.kept:
            lines.append(f"**Kept as they are:** {_titles(standing.kept)}")
        if plan.rebalancing != "none":
            lines.append(f"**Rebalancing:** {plain(METHODS[plan.rebalancing])}")
        st.markdown("  \n".join(lines))
        if problem := train_form.plan_problem(project, dataset.summary):
            st.error(plain(problem), icon=":material/error:")
        action_button(
            "Train",
            partial(start_training, project),
            type="primary",
            icon=":material/play_arrow:",
            disabled=bool(problem),
        )


def result(project: Project, run: Run) -> None:
    st.badge("Trained and up to date", icon=":material/check:", color="green")
    with layout.showing_input_errors():
        decided = decided_for(run, read_economics(project), read_targeting(project))
        with verdict_card(run, decided.budgeted):
            st.caption(f"Models: {_titles(run.record.plan.models)}.")
    with st.container(horizontal=True):
        layout.next_step("compare", "Compare the models")
        layout.onward_link("policy", "Or go straight to Policy")


def _titles(specs: Sequence[ModelSpec]) -> str:
    return ", ".join(plain(spec.title) for spec in specs)
