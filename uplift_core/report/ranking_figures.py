"""One model's scores, and what was observed along them. `bins` is from `uplift_by_percentile`."""

import pandas as pd
import plotly.graph_objects as go

from uplift_core.metrics.percentiles import score_histogram
from uplift_core.report.chart_parts import label, line, new_figure, whiskers
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.palette import CONTROL, arm_style, model_style
from uplift_core.report.percentile_table import bin_estimates, bin_labels, uplift_writer
from uplift_core.study.comparison import Comparison
from uplift_core.study.forest_report import ForestReport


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


def histogram_chart(comparison: Comparison, model: str) -> go.Figure:
    counts = score_histogram(comparison.rankings[model].score)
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
    return OutcomeWords.of(test).uplift.lower() + (", percentage points" if test.is_yes_no else "")


def _uplift_axis(comparison: Comparison) -> dict[str, str]:
    is_rate = comparison.study.eval_rows.is_yes_no
    return {"tickformat": ".2~%", "hoverformat": "+.2%"} if is_rate else {}
