"""Widgets that show a value stored in the project, and store each change at once.

Someone who types quickly enters the next field while the page is still being drawn. Streamlit then
cuts callbacks short, and any value sent to the browser overwrites what was typed meanwhile. So an
entry waits here until it is saved, and a value is sent only where the browser's differs.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import streamlit as st

from pages.ui.shell import layout

FIELDS = "stored fields"


@dataclass
class Field:
    settled: object  # the last value drawn or saved
    save: Callable[[Any], object]
    setup: str  # with another, Streamlit may take it for a new widget
    choices: Collection[Any] | None

    def offers(self, entry: object) -> bool:
        """A choice whose label has since changed comes back as that old label."""
        picked = entry if isinstance(entry, list) else [entry]
        return self.choices is None or all(each is None or each in self.choices for each in picked)


def stored(
    widget: Callable[..., Any],
    label: str,
    current: object,
    save: Callable[[Any], object],
    key: str | None = None,
    **options: Any,
) -> None:
    """The stored value wins on every redraw, so a change in another tab shows here too."""
    name, fields = f"stored {key or label}", _fields()
    choices = options.get("options")
    # The browser names a choice by its label, so new labels need the value sent again.
    labels = list(map(options.get("format_func", str), choices or ()))
    setup = repr([widget.__name__, label, labels, *filterfalse(callable, options.values())])
    drawn = fields.get(name)
    if drawn is None or (drawn.setup, drawn.settled) != (setup, current):
        # Forgotten first, so that this value is never mistaken for an entry.
        fields.pop(name, None)
        st.session_state[name] = current
    options = _as_default(widget.__name__, current, choices) | options
    shown = widget(label, key=name, on_change=save_entries, persist_state="session", **options)
    fields[name] = Field(shown, save, setup, choices)


def save_entries() -> None:
    """The shell calls this before each page too, for entries whose callback was cut short."""
    for name, field in _fields().items():
        entry = st.session_state.get(name, field.settled)
        if entry != field.settled:
            field.settled = entry
            with layout.showing_input_errors():
                if field.offers(entry):
                    field.save(entry)


def _as_default(kind: str, current: object, choices: Collection[Any] | None) -> dict[str, Any]:
    """A widget that the browser builds afresh starts at its default, and sends that as an entry."""
    if kind in {"text_input", "checkbox", "toggle", "slider"}:
        return {"value": current}
    if kind in {"radio", "selectbox"} and choices and current in choices:
        return {"index": list(choices).index(current)}
    return {}


def _fields() -> dict[str, Field]:
    return st.session_state.setdefault(FIELDS, {})
