"""The Send page: from the policy to a list for an audience."""

import streamlit as st

from pages.ui.policy.targeting import usable_targeting
from pages.ui.send.campaign import choose_campaign, show_campaign
from pages.ui.send.making import show_form
from pages.ui.shell import layout, opened
from pages.ui.shell.progress import show_job
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.choices import read_economics
from uplift_core.workflow.send import SCORE
from uplift_core.workflow.send_form import ListForm

header = layout.header("send")
project = layout.require_project()
campaigns = list_campaigns(project)
notices = st.container()

# One container whatever it holds, so that the form below keeps its place.
with st.container():
    job = show_job(project, SCORE, ask=lambda job: None)  # The form puts the questions.
    # While a new list is being made, or has just failed, an old one must not pass for it.
    if campaigns and (job is None or job.task != SCORE or job.state == "done"):
        with header:
            campaign = choose_campaign(campaigns)
        show_campaign(project, campaign)
        layout.next_step("results")
        st.subheader("Make another list", anchor=False)
    elif campaigns and job and not job.active:
        with st.expander("Earlier lists"):
            campaign = choose_campaign(campaigns)
            show_campaign(project, campaign)

# Asked for last, since a list that has been made needs no run; answered at the top.
with notices:
    run = opened.require_run(project)
decision = opened.decision_for(run, read_economics(project))
if targeting := usable_targeting(project, decision):
    show_form(project, ListForm(run, decision, targeting), job)
