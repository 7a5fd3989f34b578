"""Widgets that show a value stored in the project, and store each change at once."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui import layout


def stored(
    widget: Callable[..., Any],
    label: str,
    current: object,
    save: Callable[[Any], object],
    key: str | None = None,
    **options: Any,
) -> None:
    """The stored value wins on every redraw, so a change in another tab shows here too."""
    name = f"stored {key or label}"

    @layout.showing_input_errors()
    def on_change() -> None:
        save(st.session_state[name])

    st.session_state[name] = current
    widget(label, key=name, on_change=on_change, **options)
