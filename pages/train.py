"""One button. The models and their settings are folded away."""

import streamlit as st

from pages.ui.data.questions import show_stops
from pages.ui.shell import layout
from pages.ui.shell.opened import require_data
from pages.ui.train import models, status
from pages.ui.train.status import show_training
from uplift_core.store.dataset import read_dataset
from uplift_core.store.standing import read_standing

layout.header("train")
project = layout.require_project()
dataset = read_dataset(require_data(project))
summary = dataset.summary
if summary.stops:
    show_stops(summary.stops)
    st.stop()

# One container, so that a message coming or going does not move and close the settings below.
top = st.container()
with top:
    job = show_training(project)
    if job and job.active:
        st.caption("You may leave or refresh this page. The work carries on.")
        st.stop()
# Before the button, which must know of any entry that was refused.
models.choose(project, summary)
with top:
    standing = read_standing(project)
    if standing.run and standing.is_current:
        status.result(project, standing.run)
    else:
        status.train_button(project, standing, dataset)
