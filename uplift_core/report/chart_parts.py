"""What all charts share: their frame, labels, axes, bands and whiskers."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.palette import GREY, Style

LONGEST_LABEL = 32


def label(text: str) -> str:
    """Users' text for plotly, which reads some HTML but does not undo &quot;."""
    return html.escape(text, quote=False)


def short_label(text: str) -> str:
    return label(text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 1]}…")


def new_figure(x_title: str, y_title: str, height: int = 400) -> go.Figure:
    axis = {"automargin": True, "separatethousands": True}
    layout = {
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "xaxis": {"title": label(x_title), **axis},
        "yaxis": {"title": label(y_title), "zerolinecolor": GREY, **axis},
    }
    return go.Figure(layout=layout)


def rows_figure(x_title: str, names: Sequence[str], row_height: int) -> go.Figure:
    """A row for each name, at y = 0, 1, 2 and so on, so that names cut alike stay apart."""
    figure = new_figure(x_title, "", height=95 + row_height * len(names))
    figure.update_layout(showlegend=False, xaxis_showgrid=True)
    return figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[short_label(name) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        zeroline=False,
    )


def money_axis(currency: str) -> dict[str, str]:
    return {"tickprefix": label(formats.currency_prefix(currency)), "hoverformat": ",.2f"}


def line(x: ArrayLike, y: ArrayLike, name: str, style: Style, **options: Any) -> go.Scatter:
    look = {"color": style.colour, "dash": style.dash, "width": 2.2}
    return go.Scatter(
        x=x, y=y, name=label(name), legendgroup=name, mode="lines", line=look, **options
    )


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str, style: Style) -> go.Scatter:
    """It is shown and hidden with the `line` of the same name."""
    points = np.column_stack([x, low, high])
    across, below, above = points[np.isfinite(points).all(axis=1)].T
    return go.Scatter(
        x=np.append(across, across[::-1]),
        y=np.append(above, below[::-1]),
        mode="lines",
        fill="toself",
        fillcolor=style.translucent(),
        line={"width": 0},
        legendgroup=name,
        showlegend=False,
        hoverinfo="skip",
    )


def whiskers(estimates: Sequence[Estimate], colour: str = GREY) -> dict[str, Any]:
    return {
        "array": [each.high - each.value for each in estimates],
        "arrayminus": [each.value - each.low for each in estimates],
        "color": colour,
        "thickness": 1.5,
        "width": 3,
    }
