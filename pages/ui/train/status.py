"""The Train button, its job, and what came of it."""

import hashlib
from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.ui.policy.verdict import verdict_card
from pages.ui.shell import layout
from pages.ui.shell.actions import action_button
from pages.ui.shell.opened import decided_for, warn_outdated
from pages.ui.shell.progress import show_job
from pages.ui.shell.text import plain
from uplift_core.jobs.queue import Job, latest_job, start_job
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.rebalancing import METHODS
from uplift_core.report import formats
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler
from uplift_core.store.choices import read_economics, read_plan, read_targeting
from uplift_core.store.dataset import DATA, Dataset
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.store.standing import RunStatus
from uplift_core.study.trainability import require_trainable_models
from uplift_core.workflow.load import training_arguments

INPUTS = "inputs"


def start_training(project: Project) -> None:
    arguments = training_arguments(project, scheduler(), data_file)
    start_job(project, "train", arguments | {INPUTS: _digest_of_inputs(project)})


def show_training(project: Project) -> Job | None:
    """As `show_job`, but a failure goes once the data, the models or the costs have changed."""
    job = latest_job(project)
    if job and not job.active and job.arguments.get(INPUTS) != _digest_of_inputs(project):
        return None
    return show_job(project, "train")


def _digest_of_inputs(project: Project) -> str:
    data = project.current(DATA)
    inputs = data and data.id, read_plan(project), read_economics(project)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


WHAT_TRAINING_DOES = (
    "Each model estimates how much each offer changes what a customer does, and is judged only on "
    "customers that it never saw."
)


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
        is_trainable = False
        with layout.showing_input_errors():
            require_trainable_models(plan, dataset.summary)
            is_trainable = True
        action_button(
            "Train",
            partial(start_training, project),
            type="primary",
            icon=":material/play_arrow:",
            disabled=not is_trainable,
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
