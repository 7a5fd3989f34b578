"""Tables, estimates, charts and downloads, shown the same way on every page."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import streamlit as st

from pages.ui.shell.text import plain
from uplift_core.report.tables import ReportTable, table_csv
from uplift_core.server.downloads import download_link, safe_file_name
from uplift_core.store.project import Project

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    # The Experiment page need not wait for the models' libraries.
    from uplift_core.report.key_figures import KeyFigure

DOWNLOAD_ICON = ":material/download:"
ROWS_WITHOUT_SCROLLING = 20
CHART_CONFIG = {
    "displaylogo": False,
    # Listed one by one, so that no button that sends the chart elsewhere can appear.
    "modeBarButtons": [["toImage", "zoom2d", "resetScale2d"]],
}


def show_table(
    frame: pd.DataFrame,
    name: str,
    column_config: dict[str, Any] | None = None,
    download: pd.DataFrame | None = None,
) -> None:
    """`name` names the file, and is unique on the page. The index is left out.

    Where `frame` holds formatted text, give the numbers behind it as `download`.
    """
    with st.container(gap="xxsmall", horizontal_alignment="right"):
        st.dataframe(
            frame,
            hide_index=True,
            column_config=column_config,
            height="content" if len(frame) <= ROWS_WITHOUT_SCROLLING else "auto",
            placeholder="–",
            alt=name,
        )
        download_table(frame if download is None else download, name)


def download_table(frame: pd.DataFrame, name: str) -> None:
    st.download_button(
        "CSV",
        lambda: table_csv(frame),
        file_name=safe_file_name(f"{name}.csv"),
        mime="text/csv",
        key=f"download {name}",
        help="Download this table",
        on_click="ignore",
        type="tertiary",
        icon=DOWNLOAD_ICON,
    )


def show_chart(figure: "Figure", name: str) -> None:
    """`name` describes the chart to a screen reader, names its picture, and is unique."""
    picture = {"toImageButtonOptions": {"scale": 2, "filename": safe_file_name(name)}}
    st.plotly_chart(figure, key=f"chart {name}", config=CHART_CONFIG | picture, alt=name)


def download_file(
    label: str,
    project: Project,
    path: Path,
    file_name: str,
    type: Literal["primary", "secondary", "tertiary"] = "secondary",
) -> None:
    """A button that streams one of the project's files from disk, however large."""
    st.link_button(label, download_link(project, path, file_name), type=type, icon=DOWNLOAD_ICON)


def show_figures(figures: Sequence["KeyFigure"]) -> None:
    for card, figure in zip(st.columns(len(figures), border=True), figures, strict=True):
        with card.container(gap=None):
            st.metric(plain(figure.label), plain(figure.value), help=plain(figure.meaning) or None)
            st.caption(plain(figure.detail))


def show_report_table(table: ReportTable) -> None:
    """A short table whose text wraps, so that nothing is cut off on a narrow screen."""
    with st.container(gap="xxsmall", horizontal_alignment="right"):
        st.html(str(table.html))
        download_table(table.numbers, table.name)


def show_terms(terms: dict[str, str]) -> None:
    """Jargon, each word with its explanation on hover."""
    with st.container(horizontal=True, gap="medium"):
        st.caption("**What the terms mean**", width="content")
        for term, meaning in terms.items():
            st.caption(term, help=meaning, width="content")
