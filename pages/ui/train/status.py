"""The Train button, and what came of it."""

from collections.abc import Sequence

import streamlit as st

from pages.ui import layout
from pages.ui.results import decision_for, warn_outdated
from pages.ui.text import plain
from pages.ui.verdict import budgeted_for, verdict_card
from uplift_core.data.rebalance import METHODS
from uplift_core.models.catalogue import ModelSpec
from uplift_core.project.choices import read_economics, read_plan, read_targeting
from uplift_core.project.intake import training_arguments
from uplift_core.project.jobs import start_job
from uplift_core.project.runs import Run
from uplift_core.project.standing import Standing
from uplift_core.project.store import Project
from uplift_core.report import formats
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler

WHAT_TRAINING_DOES = (
    "Each model estimates how much each offer changes what a customer does, and is judged only on "
    "customers that it never saw."
)


def train_button(project: Project, standing: Standing, rows: int) -> None:
    plan = read_plan(project)
    if standing.outdated_by:
        warn_outdated(standing.outdated_by)
    with layout.answer(f"Learn from {formats.count(rows)} customers.", WHAT_TRAINING_DOES):
        lines = [f"**To train:** {_titles(standing.to_train) or 'nothing new'}"]
        if standing.kept:
            lines.append(f"**Kept as they are:** {_titles(standing.kept)}")
        if plan.rebalancing != "none":
            lines.append(f"**Rebalancing:** {plain(METHODS[plan.rebalancing])}")
        st.markdown("  \n".join(lines))
        st.button(
            "Train", type="primary", icon=":material/play_arrow:", on_click=_train, args=(project,)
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


@layout.showing_input_errors()
def _train(project: Project) -> None:
    start_job(project, "train", training_arguments(project, scheduler(), data_file))


def _titles(specs: Sequence[ModelSpec]) -> str:
    return ", ".join(plain(spec.title) for spec in specs)
