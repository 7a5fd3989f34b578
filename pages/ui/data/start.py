"""The first screen: a file, the demo, or earlier work."""

from contextlib import ExitStack

import streamlit as st

from pages.ui.data.picker import Picked, pick_file
from pages.ui.shell import layout, state
from pages.ui.shell.navigation import page_link, project_link
from pages.ui.shell.steps import STEPS
from pages.ui.shell.text import plain
from uplift_core.server.data_files import data_file
from uplift_core.store.drafts import file_stem
from uplift_core.store.home import Home
from uplift_core.store.project import Project

RECENT_PROJECTS = 5
FORMATS = "CSV (also zipped), Excel or Parquet"
READING = "Reading the file"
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
            with st.spinner(READING):
                _start_project(picked)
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


def replace_file(project: Project, picked: Picked) -> None:
    """The demo stays as it is, and the file starts a project of its own."""
    from uplift_core.store.drafts import read_draft

    draft = read_draft(project)
    with st.spinner(READING):
        if draft and draft.setup.is_demo:
            _start_project(picked)
            return
        _take(project, picked)
        if draft and not draft.data_id and project.name == file_stem(draft.setup.file_name):
            project.rename(file_stem(picked.name))
        state.open_project(project)


def _start_project(picked: Picked) -> None:
    home = Home()
    with ExitStack() as on_failure:
        project = home.create(file_stem(picked.name))
        on_failure.callback(home.delete, project.id)
        # Nothing of Streamlit's is drawn meanwhile, where a newer request would cut this short.
        _take(project, picked)
        on_failure.pop_all()
    state.open_project(project)


def _take(project: Project, picked: Picked) -> None:
    from uplift_core.workflow.load import take_file

    take_file(project, picked.add_to(project), data_file)


def _open_demo() -> None:
    with st.spinner("Loading the demo"):
        from uplift_core.workflow.demo_project import create_demo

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
