"""Choosing a file, from an upload or the data folder, and its encoding."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.reading.source import Part, Source
from uplift_core.server.data_files import list_data_files
from uplift_core.server.streamlit_internals import release_upload
from uplift_core.store.drafts import all_parts, in_data_folder, store_upload
from uplift_core.store.project import Project

IN_DATA_FOLDER = "Or a file in the data folder"


@dataclass(frozen=True)
class Picked:
    """`add_to` gives the file's reference in a project."""

    name: str
    add_to: Callable[[Project], str]


def pick_file(label: str, key: str) -> Picked | None:
    """Gives each file once. A new `key` empties the widgets, and loses an upload under way."""
    upload = st.file_uploader(label, key=f"upload {key}")
    if isinstance(upload, UploadedFile):
        return Picked(upload.name, lambda project: _keep(project, upload))
    if names := list_data_files():
        with st.container(gap="xxsmall"):
            hint = "It is read where it is, however large, and is not copied."
            st.markdown(f":small[{IN_DATA_FOLDER}]", help=hint)
            name = st.selectbox(
                f"{IN_DATA_FOLDER}: {label}",
                names,
                index=None,
                key=f"data folder {key}",
                placeholder="Choose a file",
                label_visibility="collapsed",
            )
        taken: dict[str, str] = st.session_state.setdefault("taken from the data folder", {})

        def take(project: Project) -> str:
            taken[key] = str(name)
            return in_data_folder(taken[key])

        if name is None:
            taken.pop(key, None)
        elif name != taken.get(key):
            return Picked(name, take)
    return None


def files_key(project: Project, source: Source | None) -> str:
    """Changes with the test's files and with nothing else, such as a refused upload."""
    parts = all_parts(source) if source else ()
    return repr([project.id, *((part.path, part.sheet) for part in parts)])


def _keep(project: Project, upload: UploadedFile) -> str:
    reference = store_upload(project, upload.name, upload)
    release_upload(upload.file_id)
    return reference


def has_encoding(part: Part) -> bool:
    return bool(_encodings(part))


def encoding_field(part: Part, save: Callable[[str | None], object], key: str) -> None:
    """For a located part."""
    titles = _encodings(part)
    stored(
        st.selectbox,
        f"Encoding of {code(part.file_name)}",
        part.encoding or "",
        lambda choice: save(choice or None),
        f"encoding {key}",
        options=list(titles),
        format_func=titles.get,
        help="Choose another if letters or signs look wrong, such as Ł for £.",
        width=380,
    )


def _encodings(part: Part) -> dict[str, str]:
    # The first screen does not wait for the reader.
    from uplift_core.workflow.load import encoding_choices, stamp_of

    return encoding_choices(part, stamp_of(part))
