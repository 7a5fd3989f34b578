"""A campaign's downloads."""

import streamlit as st

from pages.ui.display import download_file
from pages.ui.text import code
from uplift_core.campaign.request import Content, Layout
from uplift_core.project.campaigns import Campaign
from uplift_core.project.sending import find_download, prepare_download
from uplift_core.project.store import Project
from uplift_core.report.campaign_text import defused_note
from uplift_core.report.exports import header

# Up to here a file is ready before anyone could press a button to ask for it.
PREPARED_AT_ONCE = 200_000
CONTENTS: dict[Content, str] = {
    "list": "The list: only customers to contact",
    "ids": "Their IDs only",
    "everyone": "The list, then those left alone",
    "ledger": "The ledger: every row and its fate. Not for sending",
}


def offer_download(project: Project, campaign: Campaign, layout: Layout, label: str) -> None:
    is_plain = layout == Layout()
    if find_download(project, campaign, layout) is None:
        is_quick = is_plain and campaign.record.rows <= PREPARED_AT_ONCE
        if not (is_quick or st.button("Prepare the file", key=f"prepare {label}")):
            return
        with st.spinner("Writing the file"):
            prepare_download(project, campaign, layout)
    found = find_download(project, campaign, layout)
    assert found
    path, download = found
    name = f"{campaign.record.name} {layout.content}{download.suffix}"
    download_file(label, project, path, name, "primary")
    if download.files > 1:
        st.caption(f"A zip of {download.files:,} files.")
    if download.defused:
        st.caption(defused_note(download.defused))


def show_other_formats(project: Project, campaign: Campaign) -> None:
    left, right = st.columns(2)
    content = left.radio("Content", list(CONTENTS), format_func=CONTENTS.__getitem__)
    with right:
        excel = st.toggle(
            "Excel workbook", help="IDs are stored as text, so they keep their zeros."
        )
        per_offer = st.toggle("One file for each offer", disabled=content == "ledger")
        most = st.number_input(
            "Most rows in a file", min_value=1, value=None, placeholder="No limit"
        )
    usual = header(campaign.record, Layout(content))
    renamed = {}
    with st.container(horizontal=True):
        for name in usual:
            new = st.text_input(f"Header for {code(name)}", placeholder="Unchanged", width=260)
            if new.strip():
                renamed[name] = new
    layout = Layout(content, excel, per_offer and content != "ledger", most, renamed)
    offer_download(project, campaign, layout, "Download")
