"""A campaign's downloads."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.shell.display import download_file
from pages.ui.shell.fields import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.campaign.request import Content, Layout
from uplift_core.report.campaign_text import defused_note
from uplift_core.report.exports import header
from uplift_core.store.campaign_drafts import LAYOUT
from uplift_core.store.campaigns import Campaign
from uplift_core.store.project import Project
from uplift_core.workflow.delivery import find_download, prepare_download

# Up to here a file is ready before anyone could press a button to ask for it.
PREPARED_AT_ONCE = 200_000
FORMATS = {".csv": "CSV", ".xlsx": "Excel workbook", ".parquet": "Parquet"}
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
    """The choices are kept for the next campaign, which goes to the same mailing tool."""
    chosen = project.find(LAYOUT, Layout) or Layout()

    def save(**changes: Any) -> None:
        project.update(LAYOUT, Layout(), lambda old: replace(old, **changes))

    left, right = st.columns(2)
    stored(
        left.radio,
        "Content",
        chosen.content,
        lambda content: save(content=content, per_offer=chosen.per_offer and content != "ledger"),
        options=list(CONTENTS),
        format_func=CONTENTS.__getitem__,
    )
    stored(
        right.radio,
        "Format",
        chosen.suffix,
        lambda suffix: project.update(LAYOUT, Layout(), lambda old: old.as_file(suffix)),
        options=list(FORMATS),
        format_func=FORMATS.__getitem__,
        horizontal=True,
        help="In Excel and Parquet, IDs are stored as text, so they keep their zeros.",
    )
    stored(
        right.toggle,
        "One file for each offer",
        chosen.per_offer,
        lambda on: save(per_offer=on),
        disabled=chosen.content == "ledger",
    )
    with right:
        number_field(
            "Most rows in a file",
            chosen.max_rows,
            lambda rows: save(max_rows=rows),
            whole=True,
            optional=True,
            min_value=1,
            placeholder="No limit",
        )
    usual = header(campaign.record, Layout(chosen.content))
    with st.container(horizontal=True):
        for name in usual:
            rename = partial(_rename, project, name)
            label, new = f"Header for {code(name)}", chosen.headers.get(name, "")
            stored(st.text_input, label, new, rename, placeholder="Unchanged", width=260)
    renamed = {old: new for old, new in chosen.headers.items() if old in usual and new}
    offer_download(project, campaign, replace(chosen, headers=renamed), "Download")


def _rename(project: Project, name: str, new: str) -> None:
    def change(old: Layout) -> Layout:
        return replace(old, headers=old.headers | {name: new.strip()})

    project.update(LAYOUT, Layout(), change)
