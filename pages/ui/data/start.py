"""The first screen: a file, the demo, or earlier work."""

import streamlit as st

from pages.ui import layout, state
from pages.ui.data.picker import Picked, pick_file
from pages.ui.navigation import page_link, project_link
from pages.ui.steps import STEPS
from pages.ui.text import plain
from uplift_core.data.source import Source
from uplift_core.project.home import Home
from uplift_core.project.store import Project
from uplift_core.project.uploads import file_stem

RECENT_PROJECTS = 5
FORMATS = "CSV (also zipped), Excel or Parquet"
WHAT_FOLLOWS = {
    "experiment": ("Check the test", "See what each offer did, and whether to trust it."),
    "segments": ("Find who responds", "Learn whom an offer wins over, and whom it puts off."),
    "policy": ("Decide, in money", "Enter your costs. Get one verdict, and what it will earn."),
    "send": ("Send and measure", "Download the list, then see what it really earned."),
}


def welcome() -> None:
    own, demo = st.columns([3, 2], border=True)
    with own, layout.showing_input_errors():
        st.subheader("Start from your test", anchor=False)
        st.write(
            "One row a customer: which offer they got (or none), what they did afterwards, and "
            "what you knew about them before. The file stays on this machine."
        )
        if picked := pick_file(FORMATS, "first"):
            load(Home().create(file_stem(picked.name)), picked)
    with demo, layout.showing_input_errors():
        st.subheader("No file at hand?", anchor=False)
        st.write(
            "The demo is a simulated test of two coupons against none, with its costs filled in. "
            "Follow it from the result to a list of customers."
        )
        if st.button("Try the demo", type="primary", icon=":material/play_arrow:"):
            _open_demo()
    _recent_projects()
    _what_follows()


def load(project: Project, picked: Picked) -> None:
    from uplift_core.project.drafts import Setup, start_draft

    start_draft(project, Setup(Source(picked.add_to(project))))
    state.open_project(project)


def _open_demo() -> None:
    with st.spinner("Loading the demo"):
        from uplift_core.project.demo_project import create_demo

        project = create_demo(Home())
    state.open_project(project, "experiment")


def _what_follows() -> None:
    st.subheader("From a test to a list that pays", anchor=False)
    cards = st.columns(len(WHAT_FOLLOWS), border=True)
    for card, (page, (title, promise)) in zip(cards, WHAT_FOLLOWS.items(), strict=True):
        card.markdown(f":blue[{STEPS[page].icon}] **{title}**  \n:gray[{promise}]")


def _recent_projects() -> None:
    recent = [(row.path, row.info) for row in Home().projects() if row.info][:RECENT_PROJECTS]
    if not recent:
        return
    st.subheader("Recent projects", anchor=False)
    with st.container(border=True, gap="xsmall"):
        for path, info in recent:
            with st.container(horizontal=True, vertical_alignment="center"):
                project_link(Project(path), plain(info.name), icon=":material/folder_open:")
                changed = f"Changed {info.updated.astimezone():%d %b %Y, %H:%M}"
                st.caption(changed, text_alignment="right")
    page_link("projects", ":blue[All projects]")
