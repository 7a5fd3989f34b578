"""Estimates on a page, each with its interval beneath it."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from pages.ui.shell.display import download_table
from pages.ui.shell.text import plain
from uplift_core.report.html_table import html_table

if TYPE_CHECKING:  # The Experiment page need not wait for the models' libraries.
    from uplift_core.report.key_figures import KeyFigure


def show_figures(figures: Sequence["KeyFigure"]) -> None:
    for card, figure in zip(st.columns(len(figures), border=True), figures, strict=True):
        with card.container(gap=None):
            st.metric(plain(figure.label), plain(figure.value), help=plain(figure.meaning) or None)
            st.caption(plain(figure.detail))


def show_estimate_table(
    text: pd.DataFrame,
    estimates: Collection[str],
    name: str,
    download: pd.DataFrame | None = None,
    first_is_advised: bool = False,
) -> None:
    """A short table whose text wraps, so that nothing is cut off on a narrow screen."""
    with st.container(gap="xxsmall", horizontal_alignment="right"):
        st.html(str(html_table(text, name, estimates, first_is_advised)))
        download_table(text if download is None else download, name)


def show_terms(terms: dict[str, str]) -> None:
    """Jargon, each word with its explanation on hover."""
    with st.container(horizontal=True, gap="medium"):
        st.caption("**What the terms mean**", width="content")
        for term, meaning in terms.items():
            st.caption(term, help=meaning, width="content")
