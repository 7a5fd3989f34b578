"""A widget for any setting in the catalogue, chosen by the setting's type."""

from collections.abc import Callable

import streamlit as st

from pages.ui.stored import stored
from uplift_core.models.catalogue import COLUMN, ModelSpec, Setting, Value


def setting_widget(
    spec: ModelSpec, setting: Setting, columns: list[str], save: Callable[[Value | None], None]
) -> None:
    value = spec.settings.get(setting.name, setting.default)
    shared = (setting.label, value, save, f"{setting.name} of {spec.name}")
    if setting in COLUMN:
        stored(st.selectbox, *shared, options=list(dict.fromkeys([*columns, value])))
    elif setting.choices:
        stored(st.selectbox, *shared, options=setting.choices, format_func=_in_words)
    elif setting.type is bool:
        stored(st.checkbox, *shared)
    else:
        lowest, step = (0, 1) if setting.type is int else (0.0, 0.1)
        stored(
            st.number_input,
            *shared,
            value=None,
            min_value=lowest,
            step=step,
            placeholder="Automatic",
        )


def _in_words(choice: str) -> str:
    return choice.replace("_", " ")
