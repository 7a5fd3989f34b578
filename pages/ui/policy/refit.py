"""Models that were trained for other costs, and the button that brings them up to date."""

from functools import partial

import streamlit as st

from pages.ui.shell.actions import action_button
from pages.ui.shell.text import plain
from pages.ui.train.status import show_training, start_training
from uplift_core.jobs.queue import latest_job
from uplift_core.store.project import Project
from uplift_core.study.plan import Plan


def offer_refit(project: Project, plan: Plan, outdated: list[str]) -> None:
    if not outdated:
        return
    titles = " and ".join(plan.spec(name).title for name in outdated)
    st.warning(
        f"Out of date: {plain(titles)} learned from other costs than the present ones.",
        icon=":material/update:",
    )
    job = latest_job(project)
    # Another task shows its own progress, and a page has room for one bar.
    if job is not None and job.task == "train":
        show_training(project)
    if job is None or not job.active:
        action_button(
            "Refit for the present costs",
            partial(start_training, project),
            help="Whatever does not depend on the costs is kept, so this is quick.",
        )
