"""The Segments page's rules as SQL, for the user's own database."""

import streamlit as st

from pages.ui.shell.display import DOWNLOAD_ICON
from uplift_core.data.calendars import FIRST_DAY, LAST_DAY, as_date
from uplift_core.data.send_day import TODAY
from uplift_core.report.segment_sql import case_expression, day_words
from uplift_core.report.sql_dialects import DIALECTS
from uplift_core.study.segments.summary import Segmentation

UNCONFIRMED = "These rules did not hold up on other customers. Do not build a campaign on them."
NOTES = (
    "It needs the test's column names. A column may be typed, or hold the file's own text; a cell "
    "in any other form stops the query. A threshold such as 0.45 is written a hair lower, so that "
    "rounding cannot move a customer across it. The offers follow your present costs; budgets, "
    "caps and opt-outs are not applied."
)


def show_sql(found: Segmentation) -> None:
    if not found.confirmed and len(found.segments) > 1:
        st.warning(UNCONFIRMED, icon=":material/warning:")
    st.markdown("Put this in a `SELECT` on your customer table to give each customer their offer.")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        dialect = st.selectbox(
            "Database",
            list(DIALECTS),
            format_func=DIALECTS.__getitem__,
            key="database",
            persist_state="session",
            width=220,
            help="Standard SQL runs on PostgreSQL, SQLite and DuckDB alike.",
        )
        sent = _choose_day() if day_words(found, dialect, TODAY) else None
        sql = case_expression(found, dialect, sent)
        st.download_button("SQL", sql, "segments.sql", on_click="ignore", icon=DOWNLOAD_ICON)
    st.code(sql, language="sql", height=min(420, 40 + 22 * len(sql.splitlines())))
    st.caption(f"{day_words(found, dialect, sent)} {NOTES}")


def _choose_day() -> str:
    day = st.date_input(
        "Day of the send",
        None,
        as_date(FIRST_DAY),
        as_date(LAST_DAY),
        key="day of the SQL",
        format="YYYY-MM-DD",
        persist_state="session",
        width=180,
        help="Dates count as days before this day. Left empty, it is today.",
    )
    return day.isoformat() if day else TODAY
