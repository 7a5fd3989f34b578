"""Which columns the models may use, and how each one was read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.data.picker import encoding_field, has_encoding
from pages.ui.data.questions import WORDING
from pages.ui.shell.actions import action_button
from pages.ui.shell.display import show_table
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code, plain
from uplift_core.data.summary import Summary
from uplift_core.reading.source import Override, Reading, Source
from uplift_core.store.drafts import all_parts

MOST_FEATURES_NAMED = 40
LEFT_OUT_WITHOUT_SCROLLING = 8
FIRST_ROWS = 6
AUTOMATIC = ""


def feature_lists(summary: Summary) -> None:
    used, left_out = st.columns(2, border=True)
    with used:
        st.subheader(
            f"Features ({len(summary.features):,})",
            anchor=False,
            help="What was known about each customer before the send. Models learn from these.",
        )
        names = [code(name) for name in summary.features[:MOST_FEATURES_NAMED]]
        if more := len(summary.features) - len(names):
            names.append(f"and {more:,} more")
        st.markdown(" &nbsp;".join(names) or "None.")
    with left_out:
        st.subheader(f"Left out ({len(summary.left_out):,})", anchor=False)
        lines = [
            f"- **{plain(name)}**: {plain(reason)}" for name, reason in summary.left_out.items()
        ]
        is_long = len(lines) > LEFT_OUT_WITHOUT_SCROLLING
        with st.container(height=260 if is_long else "content", border=False):
            st.markdown("\n".join(lines) or "None.")


def features(editor: Editor) -> None:
    """The two choices stay on the page when one of them has led to an error."""
    summary, roles = editor.found.summary, editor.found.roles
    with st.container():
        if summary:
            feature_lists(summary)
    choices = st.container()
    if not (summary or roles.exclude or roles.before_send):
        return
    used = summary.features if summary else roles.before_send
    suspects = [*summary.leaks, *summary.id_like] if summary else []
    leave_out, put_back = choices.columns(2)
    with leave_out:
        editor.role_widget(
            st.multiselect,
            "Leave out",
            "exclude",
            options=list(dict.fromkeys([*used, *roles.exclude])),
            placeholder="Any feature that the models must not use",
            select_all=False,
        )
    with put_back:
        options = list(dict.fromkeys([*suspects, *roles.before_send]))
        editor.role_widget(
            st.multiselect,
            "Put back: it was known before the send",
            "before_send",
            options=options,
            placeholder="Choose a column" if options else "Nothing to put back",
            disabled=not options,
            select_all=False,
            help="A column recorded afterwards makes a model look good here and fail in use.",
        )


def readings(editor: Editor) -> None:
    """Open until the data is first confirmed, since it shows whether the file was read right."""
    is_new = not editor.draft.data_id
    section = st.expander("How each column was read", is_new, key="readings", on_change="rerun")
    if not section.open:
        return
    with section:
        _encodings(editor)
        _change_reading(editor)
        reading_table(editor.found.readings)
        st.markdown("**The first rows, as they were understood**")
        show_table(pd.DataFrame(editor.found.preview).head(FIRST_ROWS), "First rows")


def reading_table(readings: Sequence[Reading]) -> None:
    rows = [
        (reading.column, reading.description, reading.blanks, "  |  ".join(reading.examples))
        for reading in readings
    ]
    frame = pd.DataFrame(rows, columns=["Column", "Read as", "Blanks", "Examples from the file"])
    show_table(frame, "Columns", {"Blanks": st.column_config.NumberColumn(format="%,d")})


def undo_readings(editor: Editor) -> None:
    """A way out when a chosen reading keeps the whole file from being read."""
    source = editor.source

    def automatic(source: Source) -> Source:
        undone = source.with_each_part(lambda part: replace(part, encoding=None))
        return replace(undone, overrides=())

    if automatic(source) != source:
        action_button("Read it automatically again", lambda: editor.change_source(automatic))


def _encodings(editor: Editor) -> None:
    def save(name: str, encoding: str | None) -> None:
        editor.change_source(lambda source: source.with_encoding(name, encoding))

    by_name = {part.file_name: part for part in all_parts(editor.request.located)}
    with st.container(horizontal=True):
        for name, part in by_name.items():
            if has_encoding(part):
                encoding_field(part, partial(save, name), name)


def _change_reading(editor: Editor) -> None:
    which, kind, form = st.columns(3)
    column = which.selectbox(
        "Change how a column is read",
        editor.found.columns,
        index=None,
        placeholder="Choose a column",
    )
    if column is None:
        return
    reading = editor.found.readings[editor.found.columns.index(column)]
    with kind:
        _override(editor, column, "kind", "Read as")
    with form:
        if reading.kind == "number":
            _override(editor, column, "decimal", "Decimal mark")
        elif reading.kind == "date":
            _override(editor, column, "date_order", "Order")


def _override(editor: Editor, column: str, setting: str, label: str) -> None:
    given = next((o for o in editor.source.overrides if o.column == column), Override(column))
    wording = {AUTOMATIC: "Automatic", **WORDING[setting]}

    def save(choice: str) -> None:
        editor.change_source(lambda source: source.overriding(column, **{setting: choice or None}))

    current = getattr(given, setting) or AUTOMATIC
    stored(
        st.selectbox,
        label,
        current,
        save,
        f"{setting} of {column}",
        options=list(wording),
        format_func=wording.get,
    )
