"""Charts of a test before any model: its result, its balance and its overlap."""

from itertools import pairwise

import plotly.graph_objects as go

from uplift_core.data.summary import Overlap, Summary
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.ab_result import difference_writer, effect
from uplift_core.report.chart_parts import label, new_figure, rows_figure, short_label, whiskers
from uplift_core.report.palette import GREY, SLATE, arm_style

MOST_FEATURES = 20
# The usual rule of thumb for a difference that matters, in standard deviations.
NOTABLE_DIFFERENCE = 0.1
BALANCE_MARKERS = ("circle", "x", "diamond-open")


def arm_means_chart(summary: Summary) -> go.Figure:
    write = formats.percent_estimate if summary.is_yes_no else formats.number_estimate
    figure = rows_figure("", [arm.name for arm in summary.arms], row_height=44)
    for place, arm in enumerate(summary.arms):
        figure.add_bar(
            x=[arm.mean.value],
            y=[place],
            orientation="h",
            width=0.55,
            marker_color=arm_style(place).translucent(0.45),
            error_x=whiskers([arm.mean], arm_style(place).colour),
            hovertext=f"{label(arm.name)}: {write(arm.mean)}",
            hoverinfo="text",
        )
    kind = "Share with" if summary.is_yes_no else "Average"
    title = f"{kind} “{short_label(str(summary.roles.outcome))}”"
    title += ", before adjusting" * (summary.design != "randomised")
    return figure.update_xaxes(title=title, tickformat=".2~%" if summary.is_yes_no else ",~g")


def differences_chart(summary: Summary) -> go.Figure:
    figure = rows_figure("", [arm.name for arm in summary.arms], row_height=44)
    for place, arm in enumerate(summary.arms):
        difference = effect(arm) if place else Estimate(0, 0, 0)
        shown, style = difference.times(100 if summary.is_yes_no else 1), arm_style(place)
        text = difference_writer(summary)(difference) if place else "the control"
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
    figure = rows_figure("", [row.column for row in shown], row_height=26)
    series = {
        "Within chance": [None if row.beyond_chance else row.difference for row in shown],
        "Beyond chance": [row.difference if row.beyond_chance else None for row in shown],
        "After adjusting": [row.adjusted_difference for row in shown],
    }
    for symbol, (name, gaps) in zip(BALANCE_MARKERS, series.items(), strict=True):
        if any(gap is not None for gap in gaps):
            figure.add_scatter(
                x=gaps,
                y=list(range(len(shown))),
                name=name,
                mode="markers",
                marker={"color": SLATE, "symbol": symbol, "size": 10},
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
            name=short_label(name),
            mode="lines",
            line={"color": style.colour, "dash": style.dash, "shape": "hvh"},
            fill="tozeroy",
            fillcolor=style.translucent(),
            hovertemplate="%{y:,} customers",
        )
    return figure.update_xaxes(tickformat=".0%", range=[0, 1])
