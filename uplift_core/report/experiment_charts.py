"""Charts of a test before any model: its result, its balance and its overlap."""

from collections.abc import Sequence
from itertools import pairwise

import plotly.graph_objects as go

from uplift_core.data.summary import Overlap, Summary
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.ab_result import effect, write_difference
from uplift_core.report.chart_parts import label, new_figure, whiskers
from uplift_core.report.palette import GREY, Style, arm_style, series_style

MOST_FEATURES = 20
LONGEST_LABEL = 32
# The usual rule of thumb for a difference that matters, in standard deviations.
NOTABLE_DIFFERENCE = 0.1
# Not the first colours, which stand for the offers higher up the page.
BALANCE_STYLES = (Style(GREY, "solid", "circle"), series_style(4), series_style(6))


def arm_means_chart(summary: Summary) -> go.Figure:
    write = formats.percent_estimate if summary.is_yes_no else formats.number_estimate
    figure = _rows_figure([arm.name for arm in summary.arms], row_height=44)
    for place, arm in enumerate(summary.arms):
        figure.add_bar(
            x=[arm.mean.value],
            y=[place],
            orientation="h",
            width=0.55,
            marker_color=arm_style(place).translucent(0.55),
            error_x=whiskers([arm.mean]),
            hovertext=f"{label(arm.name)}: {write(arm.mean)}",
            hoverinfo="text",
        )
    kind = "Rate of" if summary.is_yes_no else "Average"
    title = f"{kind} {_short(str(summary.roles.outcome))}"
    return figure.update_xaxes(title=title, tickformat=".2~%" if summary.is_yes_no else ",~g")


def differences_chart(summary: Summary) -> go.Figure:
    figure = _rows_figure([arm.name for arm in summary.arms], row_height=44)
    for place, arm in enumerate(summary.arms):
        difference = effect(arm) if place else Estimate(0, 0, 0)
        shown, style = difference.times(100 if summary.is_yes_no else 1), arm_style(place)
        text = write_difference(summary, difference) if place else "the control"
        figure.add_scatter(
            x=[shown.value],
            y=[place],
            mode="markers",
            marker={"color": style.colour, "symbol": style.marker, "size": 11},
            error_x=whiskers([shown], style.colour) | {"visible": place > 0},
            hovertext=f"{label(arm.name)}: {text}",
            hoverinfo="text",
        )
    figure.add_vline(0, line={"color": GREY, "dash": "dot", "width": 1})
    what = "Difference from" if summary.design == "randomised" else "Adjusted difference from"
    unit = ", in percentage points" if summary.is_yes_no else ""
    return figure.update_xaxes(title=f"{what} control{unit}")


def balance_chart(summary: Summary) -> go.Figure:
    """The features that differ most. One that differs beyond chance is never cut for another."""
    ranked = sorted(summary.balance, key=lambda row: (not row.beyond_chance, -row.difference))
    shown = ranked[:MOST_FEATURES]
    figure = _rows_figure([row.column for row in shown], row_height=26)
    series = {
        "Within chance": [None if row.beyond_chance else row.difference for row in shown],
        "Beyond chance": [row.difference if row.beyond_chance else None for row in shown],
        "After adjusting": [row.adjusted_difference for row in shown],
    }
    for style, (name, gaps) in zip(BALANCE_STYLES, series.items(), strict=True):
        if any(gap is not None for gap in gaps):
            figure.add_scatter(
                x=gaps,
                y=list(range(len(shown))),
                name=name,
                mode="markers",
                marker={"color": style.colour, "symbol": style.marker, "size": 9},
                hovertemplate="%{x:.3f}",
                cliponaxis=False,
            )
    figure.add_vline(NOTABLE_DIFFERENCE, line={"color": GREY, "dash": "dot", "width": 1})
    widest = max(NOTABLE_DIFFERENCE, *(gap or 0 for gaps in series.values() for gap in gaps))
    figure.update_layout(showlegend=True)
    title = "Largest gap between an offer and the control, in standard deviations"
    return figure.update_xaxes(title=title, range=[0, 1.15 * widest])


def overlap_chart(overlap: Overlap) -> go.Figure:
    figure = new_figure(overlap.axis, "Customers", height=320)
    middles = [(low + high) / 2 for low, high in pairwise(overlap.edges)]
    for place, (name, counts) in enumerate(overlap.counts.items()):
        style = arm_style(place)
        figure.add_scatter(
            x=middles,
            y=counts,
            name=_short(name),
            mode="lines",
            line={"color": style.colour, "dash": style.dash, "shape": "hvh"},
            fill="tozeroy",
            fillcolor=style.translucent(),
            hovertemplate="%{y:,} customers",
        )
    return figure.update_xaxes(tickformat=".0%", range=[0, 1])


def _rows_figure(names: Sequence[str], row_height: int) -> go.Figure:
    """Rows go by position, so that names cut to the same label stay apart."""
    figure = new_figure("", "", height=95 + row_height * len(names))
    figure.update_layout(showlegend=False, xaxis_showgrid=True)
    return figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[_short(name) for name in names],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        zeroline=False,
    )


def _short(name: str) -> str:
    short = name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"
    return label(short)
