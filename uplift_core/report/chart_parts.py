"""What the charts of models and policies share: their frame, bands, whiskers and looks."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from uplift_core.metrics.estimate import Estimate
from uplift_core.models.catalogue import CATALOGUE
from uplift_core.report.palette import COLOURS, GREY, Style, series_style
from uplift_core.study.plan import Plan


def model_style(plan: Plan, name: str) -> Style:
    """The catalogue's first models own a colour each. The rest take those that a plan leaves."""
    owners, names = list(CATALOGUE)[: len(COLOURS)], [spec.name for spec in plan.models]
    if name in owners:
        return series_style(owners.index(name))
    vacant = [place for place, owner in enumerate(owners) if owner not in names][::-1]
    places = [*vacant, *range(len(owners), len(owners) + len(names))]
    return series_style(places[[other for other in names if other not in owners].index(name)])


def label(text: str) -> str:
    """Users' text for plotly, which reads some HTML but does not undo &quot;."""
    return html.escape(text, quote=False)


def new_figure(x_title: str, y_title: str, height: int = 400) -> go.Figure:
    figure = go.Figure()
    figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        xaxis={"title": label(x_title), "automargin": True},
        yaxis={"title": label(y_title), "automargin": True, "zerolinecolor": GREY},
    )
    return figure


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
