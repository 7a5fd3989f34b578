"""Choosing a file, from an upload or the data folder, and its encoding."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.errors import InputError
from uplift_core.reading import encodings, files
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


AUTOMATIC = ""
TEXT_FORMATS = ("text", "gzip", "zip")


def has_encoding(part: Part) -> bool:
    """Workbooks and Parquet have none to choose."""
    return files.file_format(part) in TEXT_FORMATS


def encoding_field(part: Part, save: Callable[[str | None], object], key: str) -> None:
    """For a located part."""
    status = Path(part.path).stat()
    automatic = _automatic(replace(part, encoding=None), status.st_size, status.st_mtime_ns)
    titles = {AUTOMATIC: automatic, **encodings.ENCODINGS}
    if part.encoding:
        titles.setdefault(part.encoding, encodings.title(part.encoding))
    stored(
        st.selectbox,
        f"Encoding of {code(part.file_name)}",
        part.encoding or AUTOMATIC,
        lambda choice: save(choice or None),
        f"encoding {key}",
        options=list(titles),
        format_func=titles.get,
        help="Choose another if letters or signs look wrong, such as Ł for £.",
        width=380,
    )


@st.cache_data(max_entries=32, show_spinner=False)
def _automatic(part: Part, size: int, changed: int) -> str:
    """The size and the time are for the cache, since a file in the data folder may change."""
    # Whatever reads the file shows its question or its fault.
    with suppress(InputError), files.explaining_failure(part):
        return f"Automatic: {encodings.title(encodings.encoding_of(part))}"
    return "Automatic"
