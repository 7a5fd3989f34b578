"""Estimates on a page, each with its interval beneath it."""

from collections.abc import Collection

import pandas as pd
import streamlit as st

from pages.ui.display import download_table
from pages.ui.text import plain
from uplift_core.report.estimate_columns import value_and_interval


def show_estimate(title: str, written: str, help: str | None = None) -> None:
    """A key figure. `written` is from `formats`: the value, then its interval in brackets."""
    value, interval = value_and_interval(written)
    with st.container(border=True, gap=None, height="stretch"):
        st.metric(plain(title), plain(value), help=help)
        st.caption("Exact" if interval == f"{value} to {value}" else plain(interval))


def show_estimate_table(
    text: pd.DataFrame, estimates: Collection[str], name: str, download: pd.DataFrame
) -> None:
    """A short table whose text wraps, so that nothing is cut off on a narrow screen."""
    cells = {
        plain(title): column.map(_stacked if title in estimates else _lines)
        for title, column in text.items()
    }
    with st.container(gap="xxsmall", horizontal_alignment="right"):
        st.table(pd.DataFrame(cells), border="horizontal", hide_index=True, alt=name)
        download_table(download, name)


def show_terms(terms: dict[str, str]) -> None:
    """Jargon, each word with its explanation on hover."""
    with st.container(horizontal=True, gap="medium"):
        for term, meaning in terms.items():
            st.caption(term, help=meaning, width="content")


def _lines(text: str) -> str:
    return "  \n".join(map(plain, text.splitlines()))


def _stacked(written: str) -> str:
    value, interval = value_and_interval(written)
    # A narrow column breaks between the ends, and never between a currency and its amount.
    ends = (plain(end).replace(" ", "&nbsp;") for end in interval.split(" to "))
    beneath = f"  \n:small[:gray[{' to '.join(ends)}]]" if interval else ""
    return f"**{plain(value)}**{beneath}"
