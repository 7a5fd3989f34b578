"""The Train button, and what came of it."""

from collections.abc import Sequence

import streamlit as st

from pages.ui import layout
from pages.ui.navigation import page_link
from pages.ui.results import decision_for
from pages.ui.text import plain
from uplift_core.data.rebalance import METHODS
from uplift_core.economics import Economics
from uplift_core.models.catalogue import ModelSpec
from uplift_core.project.choices import read_economics, read_plan
from uplift_core.project.intake import training_arguments
from uplift_core.project.jobs import start_job
from uplift_core.project.runs import Run
from uplift_core.project.standing import Standing
from uplift_core.project.store import Project
from uplift_core.report import formats
from uplift_core.report.verdict import headline
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler


def train_button(project: Project, standing: Standing, rows: int) -> None:
    plan = read_plan(project)
    if standing.outdated_by:
        st.warning(f"**Results are outdated.** {standing.outdated_by}", icon=":material/update:")
    with st.container(border=True):
        st.subheader(f"Learn from {formats.count(rows)} customers", anchor=False)
        st.markdown(
            "Each model estimates how much each offer changes what a customer does, and is judged "
            "only on customers that it never saw."
        )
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
    economics = read_economics(project)
    with st.container(border=True):
        st.badge("Trained and up to date", icon=":material/check:", color="green")
        with layout.showing_input_errors():
            st.subheader(plain(headline(decision_for(run, economics))), anchor=False)
        if economics.per_customer == Economics():
            st.markdown("That is if offers cost nothing. Enter your costs on the Policy page.")
        st.caption(f"Models: {_titles(run.record.plan.models)}.")
        with st.container(horizontal=True, gap="large"):
            layout.next_step("compare", "Compare the models")
            label, arrow = ":primary[**Or go straight to Policy**]", ":material/arrow_forward:"
            page_link("policy", label, icon=arrow, icon_position="right")


@layout.showing_input_errors()
def _train(project: Project) -> None:
    start_job(project, "train", training_arguments(project, scheduler(), data_file))


def _titles(specs: Sequence[ModelSpec]) -> str:
    return ", ".join(plain(spec.title) for spec in specs)
