"""A page that holds each shared widget, behind the real guards."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages.ui.shell import actions, display, layout, progress
from uplift_core.errors import InputError
from uplift_core.jobs import processes, queue
from uplift_core.server import application

processes.WORKER_MODULE = "tests.store.stand_in_worker"


@layout.showing_input_errors()
def fail(error):
    raise error


@actions.one_draw()
def main():
    layout.header("train")
    project = layout.require_project()
    st.button("Start", on_click=queue.start_job, args=(project, "hold", {}))
    st.button("Bad input", on_click=fail, args=(InputError("Fix **this**."),))
    st.button("Bug", on_click=fail, args=(KeyError("a secret"),))
    progress.show_job(project, "hold")
    upload, used = st.file_uploader("A file", key="file"), st.session_state.setdefault("used", [])
    actions.action_button("Use the file", lambda: used.append(upload and upload.name))
    st.text(f"Used: {used}")
    display.show_table(pd.DataFrame({"Offer": ["=1+1"]}), "Offers")
    display.show_chart(go.Figure(go.Scatter(y=[1, 2])), "A line")


app = st.App(
    main,
    middleware=application.middleware(),
    lifespan=application.lifespan,
    on_script_error=layout.show_error,
)
