"""What the Send and Results pages share in taking a file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import streamlit as st

from pages.ui.data.picker import encoding_field, has_encoding
from pages.ui.data.questions import offer_choices
from pages.ui.shell import layout
from pages.ui.shell.text import code, plain
from uplift_core.data.roles import Roles, answer
from uplift_core.errors import InputError
from uplift_core.reading.questions import Question
from uplift_core.reading.source import Source
from uplift_core.server.data_files import data_file
from uplift_core.store.drafts import file_name, locate
from uplift_core.store.project import Project
from uplift_core.workflow.send_form import names_in


def located(project: Project, source: Source) -> Source:
    return locate(project, source, data_file)


def stamp(source: Source) -> str:
    """A cache key for a located file, which in the data folder may change."""
    status = Path(source.path).stat()
    return repr((source, status.st_size, status.st_mtime_ns))


def column_names(source: Source) -> list[str]:
    return _column_names(stamp(source), source)


@st.cache_data(max_entries=8, show_spinner=False)
def _column_names(file: str, _source: Source) -> list[str]:
    return names_in(_source)


def show_file(source: Source, remove: Callable[[], None], save: Callable[[Source], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/description: {code(file_name(source.path))}", width="content")
        _offer_encoding(source, save)
        on_click = layout.showing_input_errors()(remove)
        st.button("Remove", key=f"remove {source.path}", type="tertiary", on_click=on_click)


def _offer_encoding(source: Source, save: Callable[[Source], None]) -> None:
    # The page reports a file that is gone, and must still offer to remove it.
    with suppress(InputError):
        part = located(layout.require_project(), source).parts[0]
        if has_encoding(part):
            with st.popover("Encoding", type="tertiary", key=f"encoding menu {source.path}"):
                encoding_field(part, lambda name: save(replace(source, encoding=name)), source.path)


def ask(question: Question, source: Source, save: Callable[[Source], None]) -> None:
    """Such as which sheet to read, or which is the decimal mark."""
    st.warning(plain(question.text), icon=":material/help:")
    if question.setting == "success":
        st.caption("Export that column as yes and no, or as 1 and 0, or choose another.")
        return

    def choose(choice: str) -> None:
        answered, _ = answer(source, Roles(), question, choice)
        save(answered)

    offer_choices(question, choose, about=source.path)
