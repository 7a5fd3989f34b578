"""The Results page: what a campaign earned, beside its forecast."""

import streamlit as st

from pages.ui.results.outcomes import offer_next_test, show_result, take_outcomes
from pages.ui.send.campaign import choose_campaign
from pages.ui.shell import layout
from pages.ui.shell.text import plain
from uplift_core.campaign.record import RANDOM
from uplift_core.report.campaign_text import decision_sentence
from uplift_core.store.campaigns import list_campaigns
from uplift_core.workflow.measure import last_measurement, read_outcomes_draft

header = layout.header("results")
project = layout.require_project()
campaigns = list_campaigns(project)
if not campaigns:
    layout.missing_step("Make a list with a hold-out first, and send it.", "send")
with header:
    campaign = choose_campaign(campaigns)
record = campaign.record

if problem := record.why_unmeasurable:
    if not record.count(*RANDOM):
        layout.missing_step(problem, "send")
    st.info(problem, icon=":material/info:")

answer = st.container()
with st.container(border=True), layout.showing_input_errors():
    st.markdown(f"**Outcomes of {plain(record.name)}** · {plain(decision_sentence(record))}")
    take_outcomes(project, campaign)

result = last_measurement(campaign)
if result and not read_outcomes_draft(campaign).is_pending:
    with answer:
        show_result(campaign, result)
offer_next_test(project, campaign)
if result:
    layout.next_step("send", "Make another list")
