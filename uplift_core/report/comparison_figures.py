"""Qini, gain and lift curves overlaid, and one model's scores and percentiles."""

from collections.abc import Collection

import pandas as pd
import plotly.graph_objects as go

from uplift_core.metrics.chart_lines import ChartLine
from uplift_core.report.chart_parts import band, label, line, new_figure, whiskers
from uplift_core.report.comparison import CURVE_TITLES, bin_estimates, bin_labels, uplift_writer
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.palette import CONTROL, GREY, Style, arm_style, model_style
from uplift_core.study.comparison import Comparison
from uplift_core.study.study import ForestReport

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
    is_rate = curve == "lift" and comparison.study.eval_rows.outcome.is_yes_no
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


def percentile_chart(comparison: Comparison, model: str, bins: pd.DataFrame) -> go.Figure:
    test, uplift = comparison.study.eval_rows, bin_estimates(bins, "uplift")
    observed = f"Observed {_uplift_title(comparison)}"
    figure = new_figure("Customers, ranked best first", observed, height=340)
    style = model_style(comparison.study.plan, model)
    figure.add_bar(
        x=bin_labels(bins),
        y=bins["uplift"],
        marker_color=style.translucent(0.45),
        error_y=whiskers(uplift, style.colour),
        hovertext=list(map(uplift_writer(test), uplift)),
        hoverinfo="x+text",
    )
    figure.update_xaxes(type="category")
    return figure.update_yaxes(**_uplift_axis(comparison))


def histogram_chart(comparison: Comparison, model: str, counts: pd.DataFrame) -> go.Figure:
    is_uplift = comparison.scores_are_uplift(model)
    title = f"Predicted {_uplift_title(comparison)}"
    if not is_uplift:
        title = "Predicted gain, in money" if comparison.scores_are_money(model) else "Score"
    figure = new_figure(title, "Customers", height=340)
    figure.add_bar(
        x=(counts["score_from"] + counts["score_to"]) / 2,
        y=counts["rows"],
        marker_color=model_style(comparison.study.plan, model).colour,
    )
    figure.update_layout(bargap=0.05)
    return figure.update_xaxes(**_uplift_axis(comparison)) if is_uplift else figure


def calibration_chart(comparison: Comparison, model: str, bins: pd.DataFrame) -> go.Figure:
    """Only for a model whose scores are uplift."""
    uplift = _uplift_title(comparison)
    style = model_style(comparison.study.plan, model)
    figure = new_figure(f"Predicted {uplift}", f"Observed {uplift}", height=340)
    ends = [bins["predicted"].min(), bins["predicted"].max()]
    figure.add_trace(line(ends, ends, "Observed equals predicted", CONTROL))
    figure.add_scatter(
        x=bins["predicted"],
        y=bins["uplift"],
        name=label(comparison.title(model)),
        mode="markers",
        marker={"color": style.colour, "size": 9, "symbol": style.marker},
        error_y=whiskers(bin_estimates(bins, "uplift"), style.colour),
    )
    return figure.update_xaxes(**_uplift_axis(comparison)).update_yaxes(**_uplift_axis(comparison))


def forest_history_chart(forest: ForestReport, arm_names: tuple[str, ...]) -> go.Figure:
    figure = new_figure("Trees", "Out-of-bag Qini value per 1,000 rows", height=340)
    for offer, qini in forest.qini.items():
        figure.add_trace(line(forest.trees, qini, offer, arm_style(arm_names.index(offer))))
    return figure.update_traces(mode="lines+markers").update_layout(showlegend=True)


def _uplift_title(comparison: Comparison) -> str:
    test = comparison.study.eval_rows
    return OutcomeWords.of(test).uplift.lower() + (
        ", percentage points" if test.outcome.is_yes_no else ""
    )


def _uplift_axis(comparison: Comparison) -> dict[str, str]:
    is_rate = comparison.study.eval_rows.outcome.is_yes_no
    return {"tickformat": ".2~%", "hoverformat": "+.2%"} if is_rate else {}
