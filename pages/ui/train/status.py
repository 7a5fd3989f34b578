"""The Train button, and what came of it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.ui.policy.verdict import budgeted_for, verdict_card
from pages.ui.shell import layout
from pages.ui.shell.actions import action_button
from pages.ui.shell.results import decision_for, warn_outdated
from pages.ui.shell.text import plain
from pages.ui.train.job import start_training
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.rebalancing import METHODS
from uplift_core.report import formats
from uplift_core.store.choices import read_economics, read_plan, read_targeting
from uplift_core.store.dataset import Dataset
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.store.standing import RunStatus
from uplift_core.study.model_checks import require_trainable_models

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
        decision = decision_for(run, read_economics(project))
        with verdict_card(run, budgeted_for(run, decision, read_targeting(project))):
            st.caption(f"Models: {_titles(run.record.plan.models)}.")
    with st.container(horizontal=True):
        layout.next_step("compare", "Compare the models")
        layout.onward_link("policy", "Or go straight to Policy")


def _titles(specs: Sequence[ModelSpec]) -> str:
    return ", ".join(plain(spec.title) for spec in specs)
