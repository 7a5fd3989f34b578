"""A campaign that has been made: its forecast, and its files."""

from functools import partial

import streamlit as st

from pages.ui.send.files import offer_download, show_other_formats
from pages.ui.shell import layout, state
from pages.ui.shell.display import DOWNLOAD_ICON, show_figures, show_report_table
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.campaign.record import Record, Status
from uplift_core.campaign.request import Layout
from uplift_core.reading.notes import listed
from uplift_core.report import campaign_text as text
from uplift_core.report.key_figures import forecast_figures
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.server.downloads import safe_file_name
from uplift_core.store.campaigns import Campaign
from uplift_core.store.project import Project
from uplift_core.workflow.delivery import finance_report
from uplift_core.workflow.send import ignored_opt_outs, is_outdated


def choose_campaign(campaigns: dict[str, Campaign]) -> Campaign:
    """The newest, unless the address names another."""
    names = list(reversed(campaigns))
    if len(names) == 1:
        return campaigns[names[0]]
    named = state.current_campaign()
    name = named if named in campaigns else names[0]
    stored(st.selectbox, "Campaign", name, state.open_campaign, options=names, width=320)
    return campaigns[name]


def show_campaign(project: Project, campaign: Campaign) -> None:
    record, ignored = campaign.record, ignored_opt_outs(project, campaign)
    with layout.answer(text.decision_sentence(record), text.origin_sentence(record)):
        if not record.contacted:
            st.info(plain(text.why_empty(record)), icon=":material/info:")
        if ignored:
            st.warning(
                plain(
                    f"This list was made before the opt-outs in {listed(ignored)} were added or "
                    "changed, so it may hold customers who opted out. It can no longer be "
                    "downloaded: make a new one."
                ),
                icon=":material/block:",
            )
        elif is_outdated(project, campaign):
            st.warning(
                "The model, the costs or the choices below have changed since this list was made. "
                "It stays as it was: make a new one to use them.",
                icon=":material/history:",
            )
        for warning in record.warnings:
            st.warning(plain(warning), icon=":material/warning:")
        st.space("xxsmall")
        with st.container(horizontal=True), layout.showing_input_errors():
            if not ignored:
                offer_download(project, campaign, Layout(), "Download the list")
            st.download_button(
                "Report for finance",
                partial(finance_report, campaign),
                file_name=safe_file_name(f"{record.name} report.html"),
                mime="text/html",
                on_click="ignore",
                icon=DOWNLOAD_ICON,
            )
    if record.contacted:
        show_figures(forecast_figures(record, campaign.test)[:4])
        direction = OutcomeWords.of(campaign.test).direction
        st.caption(plain(f"{direction} {text.budget_sentence(record)}"))
    details = st.expander("Who gets what, and the checks on the audience", on_change="rerun")
    if details.open:
        with details:
            _show_details(record)
    # Drawn only while open, so that no field out of sight can overwrite the stored settings.
    formats = st.expander("Other formats, and the ledger", on_change="rerun")
    if formats.open:
        with formats, layout.showing_input_errors():
            if ignored:
                offer_download(project, campaign, Layout("ledger"), "Download the ledger")
            else:
                show_other_formats(project, campaign)


def _show_details(record: Record) -> None:
    if record.contacted:
        show_report_table(text.forecast_table(record))
        st.caption(plain(text.why_not_the_sum(record)))
    show_report_table(text.fates_table(record))
    if record.count(Status.HELD_OUT, Status.SUPPRESSED):
        st.caption("Those held out or suppressed are in the ledger, and in no file for sending.")
    for note in record.notes:
        st.markdown(f"- {plain(note)}")
    if record.drift:
        st.markdown(
            "**Drift from the test**",
            help="The share of the audience that would have to change for a feature to be spread "
            "as it was in the test. Under 10% is little.",
        )
        show_report_table(text.drift_table(record))
