"""Naming a text file's encoding, and choosing another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import streamlit as st

from pages.ui.shell.stored import stored
from pages.ui.shell.text import code
from uplift_core.errors import InputError
from uplift_core.reading import encodings, files
from uplift_core.reading.source import Part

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
