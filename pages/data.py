"""Load a test, see how it was read, and confirm what its columns are for."""

import streamlit as st

from pages.ui.data import start
from pages.ui.shell import layout, state

layout.header("data")
if state.current_project_id() is None:
    start.welcome()
    st.stop()

# The first screen does not wait for pandas and the reader.
from pages.ui.data import columns, design, files, review, roles  # noqa: E402
from pages.ui.data.editor import open_editor  # noqa: E402

project = layout.require_project()
editor = open_editor(project)
if editor is None:
    review.without_file(project)
    st.stop()

# One container, so that a message coming or going does not move and close the sections below.
with st.container():
    review.file_line(editor)
    if editor.found.readings:
        roles.main_roles(editor)
    review.open_points(editor)
    if files.are_needed(editor):
        files.parts(editor)
    confirmation = st.container()
    review.notes(editor.found.notes)
columns.features(editor)
if editor.found.readings:
    columns.readings(editor)
    design.more_roles(editor)
    if not files.are_needed(editor):
        files.parts(editor)
files.sample(editor)
review.another_file(project, is_needed=editor.is_unusable)
# Drawn last, so that its button acts on every field and upload of the page.
with confirmation:
    review.confirmation(editor)
