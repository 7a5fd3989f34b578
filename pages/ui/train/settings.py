"""A widget for any setting in the catalogue, chosen by the setting's type."""

from collections.abc import Callable

import streamlit as st

from pages.ui.shell.number_field import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.models.catalogue import COLUMN, ModelSpec, Setting, Value


def setting_widget(
    spec: ModelSpec,
    setting: Setting,
    columns: list[str],
    save: Callable[[Value | None], None],
    about: str,
) -> None:
    """`about` tells it apart from other fields with its label."""
    value = spec.settings.get(setting.name, setting.default)
    key = f"{setting.name} of {spec.name}"
    shared = (plain(f"{setting.label}, {about}" if about else setting.label), value, save, key)
    if setting in COLUMN:
        stored(st.selectbox, *shared, options=list(dict.fromkeys([*columns, value])))
    elif setting.choices:
        stored(st.selectbox, *shared, options=setting.choices, format_func=_in_words)
    elif setting.type is bool:
        stored(st.checkbox, *shared)
    else:
        assert not isinstance(value, str)
        number_field(
            setting.label,
            value,
            save,
            key,
            whole=setting.type is int,
            optional=True,
            about=about,
            placeholder="Automatic",
        )


def _in_words(choice: str) -> str:
    return choice.replace("_", " ")
