"""The day of the test's send, for a file that has dates."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.ui.shell.day_field import day_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.data.send_day import date_columns
from uplift_core.data.summary import Summary
from uplift_core.reading.source import Reading

NO_DAY = "The dates do not tell when the test was sent."


def choose_send_day(
    readings: Sequence[Reading],
    given: str | None,
    summary: Summary | None,
    save: Callable[[str | None], object],
) -> None:
    """`given` is a day, or a column's name."""
    columns = date_columns(readings, (reading.column for reading in readings))
    has_dated_feature = summary is None or date_columns(readings, summary.features)
    if not columns or not (given or has_dated_feature):
        return
    column = given if given in columns else None
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", gap="medium"):
        day_field(
            "Day of the send",
            None if column else given,
            save,
            width=180,
            help="Models learn from how long before the send each date was, so that they also "
            "hold for a later audience. Left empty, the day is worked out from the dates.",
        )
        stored(
            st.selectbox,
            "Or a column of send days",
            column,
            save,
            options=columns,
            index=None,
            placeholder="None",
            width=240,
        )
        if summary:
            st.caption(plain(summary.sent.description if summary.sent else NO_DAY), width="content")
