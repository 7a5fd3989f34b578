"""Fields for a number and for a day. Streamlit's own drops a typed comma: 0,15 becomes 15."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import streamlit as st

from pages.ui.shell import layout, state
from pages.ui.shell.actions import refused_fields
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain, spoken
from uplift_core.errors import InputError
from uplift_core.reading.typed import typeable, typed_number
from uplift_core.report.formats import FIRST_DATE, LAST_DATE


@dataclass(frozen=True)
class RefusedEntry:
    """It stays in its field until it is corrected, or the stored value is another."""

    text: str
    reason: str
    project_id: str | None
    stored_text: str


def number_field(
    label: str,
    current: float | None,
    save: Callable[[Any], object],
    key: str | None = None,
    *,
    whole: bool = False,
    percent: bool = False,
    optional: bool = False,
    min_value: float = -math.inf,
    max_value: float = math.inf,
    about: str = "",
    help: str | None = None,
    width: int | Literal["stretch"] = "stretch",
    **options: Any,
) -> None:
    """A stored field that reads what is typed as a file's numbers are read, or refuses it.

    `save` gets a float, an int if `whole`, or None for a blank if `optional`; it may refuse too,
    with an InputError. `percent` lets a % sign pass. Where fields share a label, `about` tells them
    apart for a screen reader. Both are plain text then.
    """
    name = f"{label}, {about}" if about else label
    refusals: dict[str, RefusedEntry] = st.session_state.setdefault("refused entries", {})
    # Twelve digits, so that a share times 100 is not shown as 12.300000000000002.
    shown = "" if current is None else typeable(current if whole else float(f"{current:.12g}"))
    key, project_id = key or name, state.current_project_id()

    def take(text: str) -> None:
        refusals.pop(key, None)
        try:
            if optional and not text.strip():
                save(None)
            else:
                number = typed_number(text, whole=whole, percent=percent)
                _require_within(number, min_value, max_value)
                save(int(number) if whole else number)
        except InputError as error:
            refusals[key] = RefusedEntry(text, str(error), project_id, shown)

    refused = refusals.get(key)
    if refused and (refused.project_id, refused.stored_text) != (project_id, shown):
        refused = None
        del refusals[key]
    with st.container(gap="xxsmall", width=width):
        if about:
            st.markdown(f":small[{plain(label)}]", help=help)
            name, options = spoken(name), options | {"label_visibility": "collapsed"}
        text = refused.text if refused else shown
        stored(st.text_input, name, text, take, key, help=help, autocomplete="off", **options)
        refused_fields().discard(key)
        if refused:
            refused_fields().add(key)
            layout.show_error(InputError(f"Not saved. {refused.reason}"))


def _require_within(number: float, least: float, most: float) -> None:
    if number < least:
        raise InputError(f"Type a number of at least {typeable(least)}.")
    if number > most:
        raise InputError(f"Type a number of at most {typeable(most)}.")


def day_field(
    label: str, current: str | None, save: Callable[[str | None], object], **options: Any
) -> None:
    """The day comes and goes in ISO form."""
    stored(
        st.date_input,
        label,
        date.fromisoformat(current) if current else None,
        lambda day: save(day and day.isoformat()),
        value=None,
        min_value=FIRST_DATE,
        max_value=LAST_DATE,
        format="YYYY-MM-DD",
        **options,
    )
