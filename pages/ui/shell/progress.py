"""A job's progress bar, with Cancel."""

from collections.abc import Callable

import streamlit as st

from pages.ui.shell.layout import showing_input_errors
from pages.ui.shell.text import plain
from uplift_core.jobs.queue import Job, cancel_job, latest_job
from uplift_core.store.project import Project


def show_job(project: Project, task: str, ask: Callable[[Job], object] | None = None) -> Job | None:
    """Show the project's job while it runs, or why its last `task` did not finish.

    Returns any active job, else the last one if it was a `task`. When the job ends, the whole
    page runs again. If it stopped with questions, `ask` puts them in place of the error.
    """
    job = latest_job(project)
    if job is None or not (job.active or job.task == task):
        return None
    if job.active:
        _follow(project)
    elif job.questions and ask:
        ask(job)
    elif job.state == "failed":
        # The error's own text names command-line flags.
        text = " ".join(question.text for question in job.questions) or job.error
        st.error(plain(text), icon=":material/error:")
    elif job.state == "cancelled":
        st.info("Cancelled. Earlier results are unchanged.", icon=":material/cancel:")
    return job


@st.fragment(run_every=0.5)
def _follow(project: Project) -> None:
    with showing_input_errors():
        job = latest_job(project)
        if job is None or not job.active:
            st.rerun()
        with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
            st.progress(job.fraction, text=plain(job.text))
            if st.button("Cancel", icon=":material/close:", key="cancel job"):
                cancel_job(project)
