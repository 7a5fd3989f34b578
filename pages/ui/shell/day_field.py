"""A field for one day, which may be left empty."""

from collections.abc import Callable
from datetime import date
from typing import Any

import streamlit as st

from pages.ui.shell.stored import stored
from uplift_core.data.calendars import FIRST_DAY, LAST_DAY, as_date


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
        min_value=as_date(FIRST_DAY),
        max_value=as_date(LAST_DAY),
        format="YYYY-MM-DD",
        **options,
    )
