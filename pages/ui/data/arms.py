"""Merging, dropping and renaming the arms that the file holds."""

from functools import partial

import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code, plain

KEEP, DROP, MERGE = "Keep it", "Drop its rows", "Merge into "


def edit_arms(editor: Editor) -> None:
    labels = editor.found.file_arms
    if not labels:
        return
    with st.expander("Merge, drop or rename arms"):
        st.caption("Merge arms only if they got the same offer. A new name is used in the lists.")
        for label in labels:
            _edit_arm(editor, label)


def _edit_arm(editor: Editor, label: str) -> None:
    roles, labels = editor.draft.setup.roles, editor.found.file_arms
    joined, name = dict(roles.merged_arms).get(label), dict(roles.renamed_arms).get(label, "")
    fate = DROP if label in roles.dropped_arms else KEEP if joined is None else MERGE + joined
    gone = {*roles.dropped_arms, *dict(roles.merged_arms)}
    others = [other for other in labels if other == joined or other not in (label, *gone)]

    def save_fate(chosen: str) -> None:
        into = chosen.removeprefix(MERGE) if chosen.startswith(MERGE) else None
        editor.change(lambda setup: setup.with_fate_of_arm(label, into, chosen == DROP))

    def save_name(text: str) -> None:
        editor.change(lambda setup: setup.with_name_of_arm(label, " ".join(text.split())))

    shown, what, called = st.columns(3, vertical_alignment="center")
    shown.markdown(code(label))
    field = partial(stored, label_visibility="collapsed")
    with what:
        options = [KEEP, DROP, *(MERGE + other for other in others)]
        field(st.selectbox, plain(f"What to do with {label}"), fate, save_fate, options=options)
    with called:
        about = plain(f"New name for {label}")
        field(st.text_input, about, name, save_name, placeholder="New name", disabled=fate != KEEP)
