"""Qini, gain and lift curves, with the models overlaid."""

from collections.abc import Collection

import pandas as pd
import plotly.graph_objects as go

from uplift_core.metrics.chart_lines import ChartLine
from uplift_core.report.chart_parts import band, line, new_figure
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.palette import CONTROL, GREY, Style, model_style
from uplift_core.study.comparison import Comparison

CURVE_TITLES = {"qini": "Qini", "gain": "Gain", "lift": "Lift"}
CEILING = Style(GREY, "longdash", "circle-open")
# The lift among the first few customers is mostly noise, and would flatten the rest of the chart.
LIFT_FROM_SHARE = 0.02
MOST_WITHOUT_MARKERS, MARKERS_A_LINE = 4, 8


def curve_chart(
    comparison: Comparison,
    curve: str = "qini",
    normalised: bool = False,
    bands: Collection[str] | None = None,
    ceiling: bool = False,
) -> go.Figure:
    """`bands` names the models that get one: by default, the best.

    Where normalising is withheld the curves are raw, and the axis says which they are.
    """
    normalised = normalised and comparison.can_normalise and curve != "lift"
    bands = [comparison.standings[0].name] if bands is None else bands
    x_title = "Share of customers contacted, best first"
    height = 380 + 16 * max(len(comparison.lines) - MOST_WITHOUT_MARKERS, 0)
    figure = new_figure(x_title, _y_title(comparison, curve, normalised), height)
    # Wide enough to show a whole pattern of dashes.
    figure.update_layout(legend_itemwidth=50)
    for name, lines in comparison.lines.items():
        points, title = _points(lines[curve], curve, normalised), comparison.title(name)
        style = model_style(comparison.study.plan, name)
        if name in bands:
            figure.add_trace(band(points["share"], points["low"], points["high"], title, style))
        trace = line(points["share"], points["value"], title, style)
        if len(comparison.lines) > MOST_WITHOUT_MARKERS:
            marker = {"symbol": style.marker, "size": 9, "maxdisplayed": MARKERS_A_LINE}
            trace.update(mode="lines+markers", marker=marker)
        figure.add_trace(trace)
    figure.add_trace(line([0, 1], _random_ends(points, curve), "Random", CONTROL))
    if ceiling and comparison.ceiling is not None:
        best = comparison.ceiling
        heights = best[curve] / (lines[curve].scale if normalised else 1)
        title = "True uplift" if comparison.knows_truth else "Perfect, in hindsight"
        figure.add_trace(line(best["share"], heights, title, CEILING))
    is_rate = curve == "lift" and comparison.study.eval_rows.is_yes_no
    figure.update_yaxes(tickformat=".1~%" if is_rate else None)
    figure.update_yaxes(hoverformat=".2%" if is_rate else ",.4~r")
    return figure.update_xaxes(tickformat=".0%", range=[0, 1.005])


def curve_points(comparison: Comparison, curve: str, normalised: bool = False) -> pd.DataFrame:
    """What `curve_chart` draws: a row for each model and point."""
    normalised = normalised and comparison.can_normalise and curve != "lift"
    headings = {
        "share": "Share contacted",
        "value": _y_title(comparison, curve, normalised),
        "low": "Low (95%)",
        "high": "High (95%)",
        "random": "Random",
    }
    table = pd.concat(
        _points(lines[curve], curve, normalised).assign(Model=comparison.title(name))
        for name, lines in comparison.lines.items()
    )
    return table[["Model", *headings]].rename(columns=headings).reset_index(drop=True)


def _points(chart_line: ChartLine, curve: str, normalised: bool) -> pd.DataFrame:
    points = chart_line.normalised if normalised else chart_line.raw
    assert points is not None
    if curve == "lift" and len(points) > 1 / LIFT_FROM_SHARE:
        return points[points["share"] >= LIFT_FROM_SHARE]
    return points


def _random_ends(points: pd.DataFrame, curve: str) -> list[float]:
    end = float(points["random"].iloc[-1])
    return [end if curve == "lift" else 0.0, end]


def _y_title(comparison: Comparison, curve: str, normalised: bool) -> str:
    words = OutcomeWords.of(comparison.study.eval_rows)
    if normalised:
        return f"{CURVE_TITLES[curve]}, as a multiple of the overall effect"
    return {
        "qini": f"{words.extra} in the offer's arm",
        "gain": f"{words.extra}, had both arms got it",
        "lift": f"{words.uplift} per customer contacted",
    }[curve]
