"""Every project on this machine: open, rename, duplicate, export, delete and import."""

import streamlit as st

from pages.ui.shell import layout, state
from pages.ui.shell.display import download_file
from pages.ui.shell.navigation import project_link
from pages.ui.shell.text import plain
from uplift_core.server.application import access
from uplift_core.server.data_files import data_file, list_data_files
from uplift_core.store.archive import export_project
from uplift_core.store.home import Home, Listing
from uplift_core.store.project import LONGEST_NAME, Project

home = Home()


@st.dialog("Rename project")
def rename(project: Project) -> None:
    with st.form("rename", border=False), layout.showing_input_errors():
        name = st.text_input("Name", project.name, max_chars=LONGEST_NAME)
        if st.form_submit_button("Save", type="primary"):
            project.rename(name)
            st.rerun()


@st.dialog("Export project")
def export(project: Project) -> None:
    st.write("One file that a colleague can import. It holds your customers' data.")
    with layout.showing_input_errors():
        path = project.work.file("export.zip")
        with st.spinner("Packing"):
            export_project(project, path)
        download_file("Download", project, path, f"{project.name}.liftboard.zip", "primary")


@st.dialog("Delete project")
def delete(listing: Listing, name: str) -> None:
    if listing.linked:
        st.write(f"Take **{plain(name)}** off this list? Its folder stays where it is.")
    else:
        st.write(f"Delete **{plain(name)}**, its models and its campaigns? This cannot be undone.")
    with st.container(horizontal=True):
        confirmed = st.button("Yes, delete it", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if confirmed:
        with layout.showing_input_errors():
            home.delete(listing.id)
            if listing.id == state.current_project_id():
                state.close_project("projects")
            st.rerun()


@st.dialog("Import a project")
def import_project() -> None:
    with layout.showing_input_errors():
        if upload := st.file_uploader("A file exported from Liftboard", type="zip"):
            state.open_project(home.import_archive(upload))
    if archives := list_data_files({".zip"}):
        with layout.showing_input_errors():
            if name := st.selectbox("Or one in the data folder", archives, index=None):
                state.open_project(home.import_archive(data_file(name)))
    # People who sign in from elsewhere have no business with this machine's other folders.
    if not access().sign_in:
        with st.form("folder", border=False), layout.showing_input_errors():
            folder = st.text_input("Or the folder of a project made on the command line")
            if st.form_submit_button("Open folder") and folder.strip():
                state.open_project(home.link(folder.strip()))


def describe(listing: Listing, name: str) -> None:
    is_open = listing.id == state.current_project_id()
    st.markdown(f"**{plain(name)}**" + (" &nbsp; :blue-badge[Open now]" if is_open else ""))
    if listing.info is None:
        st.caption(f":material/warning: {plain(listing.problem)}")
        return
    changed = f"Changed {listing.info.updated.astimezone():%d %b %Y, %H:%M}"
    st.caption(f"{changed} · kept in {plain(listing.path)}" if listing.linked else changed)


def action(label: str, symbol: str, listing: Listing) -> bool:
    icon = f":material/{symbol}:"
    return st.button(label, key=f"{label} {listing.id}", icon=icon, type="tertiary")


def show(listing: Listing) -> None:
    name = listing.info.name if listing.info else listing.path.name
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(gap=None):
            describe(listing, name)
        if listing.info is not None:
            project = Project(listing.path)
            project_link(project, ":blue[**Open**]", icon=":material/folder_open:")
            if action("Rename", "edit", listing):
                rename(project)
            if action("Duplicate", "content_copy", listing):
                home.duplicate(project)
                st.rerun()
            if action("Export", "download", listing):
                export(project)
        if action("Delete", "delete", listing):
            delete(listing, name)


layout.header("projects")
with st.container(horizontal=True):
    if st.button("New project", type="primary", icon=":material/add:"):
        state.close_project()
    if st.button("Import", icon=":material/upload:"):
        import_project()

listings = home.projects()
if not listings:
    st.info("No projects yet. Loading a file or the demo starts one.", icon=":material/info:")
for listing in listings:
    with layout.showing_input_errors():
        show(listing)
