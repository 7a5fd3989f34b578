"""Buttons that act on what the screen shows.

Streamlit calls a callback before the page is drawn, with the arguments of the draw before. So here
a press is only noted. The page is then drawn with every entry saved, every upload taken and every
other tab's change read, and the button acts when that draw reaches it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.ui.shell import layout
from uplift_core.server.pending_uploads import PENDING_UPLOADS
from uplift_core.server.streamlit_internals import CutShort, current_session_id

UPLOADING = "Waiting for your file to upload. This starts as soon as it has been read."
NOT_READY = "Nothing was started: an entry on this page needs your attention first."


@dataclass
class Press:
    """The press that has not been acted on yet, and what holds it back."""

    button: str | None = None
    awaited_uploads: set[str] = field(default_factory=set)
    refused_fields: set[str] = field(default_factory=set)
    page: str = ""

    def note(self, button: str | None) -> None:
        """Calls nothing of Streamlit's, where a newer request could cut it short."""
        self.button, self.awaited_uploads = button, set()


def action_button(
    label: str, act: Callable[[], object], key: str | None = None, **options: Any
) -> None:
    """Call this after the widgets that `act` depends on, in a container if it stands above them.

    If the new draw disables the button or leaves it out, the press does nothing. An InputError
    from `act` is shown in place; otherwise the page is drawn again.
    """
    name, press = f"action {key or label}", _press()
    st.button(label, key=name, on_click=press.note, args=(name,), **options)
    if press.button != name:
        return
    if uploads := PENDING_UPLOADS.of(current_session_id()):
        press.awaited_uploads = uploads
        st.info(UPLOADING, icon=":material/hourglass_top:")
        return
    press.note(None)
    if options.get("disabled") or press.refused_fields:
        st.warning(NOT_READY, icon=":material/warning:")
        return
    with layout.showing_input_errors():
        act()
        st.rerun()


def refused_fields() -> set[str]:
    """The keys of those that show an entry which could not be saved. No button acts meanwhile."""
    return _press().refused_fields


@contextmanager
def one_draw(page: str = "") -> Iterator[None]:
    """Wraps a page, so that a press outlives a draw that is cut short but not one that ends."""
    press, arrived = _press(), _uploads_on_the_page()
    press.refused_fields.clear()
    # No file can reach a page that has been left.
    has_left, press.page = press.page != page, page
    session_id = current_session_id()
    PENDING_UPLOADS.forget(session_id, PENDING_UPLOADS.of(session_id) if has_left else arrived)
    if press.awaited_uploads:
        # Unless its file has come, the user has gone on to something else.
        press.note(press.button if press.awaited_uploads & arrived else None)
    is_cut_short = False
    try:
        yield
    except CutShort:
        is_cut_short = True
        raise
    finally:
        if not is_cut_short and not press.awaited_uploads:
            press.note(None)


def _uploads_on_the_page() -> set[str]:
    """Those of the uploaders that have a key, which every uploader beside an action must."""
    values = st.session_state.to_dict().values()
    entries = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return {each.file_id for each in entries if isinstance(each, UploadedFile)}


def _press() -> Press:
    return st.session_state.setdefault("press", Press())
