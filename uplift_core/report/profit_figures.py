"""Each policy's profit, profit against spend, and a result beside its forecast."""

from dataclasses import replace
from textwrap import wrap
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from uplift_core.campaign.record import Record
from uplift_core.report import formats
from uplift_core.report.campaign_text import TOTAL
from uplift_core.report.chart_parts import (
    band,
    label,
    line,
    money_axis,
    new_figure,
    rows_figure,
    whiskers,
)
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.palette import CONTROL, GREY, SLATE, Style, arm_style, policy_style
from uplift_core.report.policy_table import policy_rows
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Budgeted

if TYPE_CHECKING:  # Measuring loads DuckDB, which a verdict need not wait for.
    from uplift_core.campaign.measurement import Measurement

ROW_HEIGHT, LINE_HEIGHT, LETTERS_IN_A_LINE = 26, 16, 48


def profit_chart(decision: Decision, has_limits: bool = False) -> go.Figure:
    """A dot and its interval for each policy, in the order of the table."""
    dr_scores, rows = decision.dr_scores, policy_rows(decision, has_limits)
    titles = [wrap(row.title, LETTERS_IN_A_LINE) for row in rows]
    row_height = max(ROW_HEIGHT, LINE_HEIGHT * max(map(len, titles)))
    figure = new_figure(_profit_title(dr_scores), "", height=90 + row_height * len(rows))
    for row, lines in zip(rows, titles, strict=True):
        profit = row.result.profit.times(dr_scores.audience_size)
        colour = policy_style(dr_scores.study, row.result.name).colour
        figure.add_scatter(
            x=[profit.value],
            y=["<br>".join(map(label, lines))],
            mode="markers",
            marker={"color": colour, "size": 10},
            error_x=whiskers([profit], colour),
            hovertext=label(formats.money_estimate(profit, dr_scores.economics.currency)),
            hoverinfo="y+text",
        )
    figure.update_yaxes(type="category", autorange="reversed", dtick=1, showgrid=False)
    figure.update_xaxes(
        showgrid=True, zeroline=True, zerolinecolor=GREY, **money_axis(dr_scores.economics.currency)
    )
    return figure.update_layout(showlegend=False, margin_t=10)


def spend_chart(budgeted: Budgeted) -> go.Figure | None:
    """Totals for the audience. None if the policy pays for nothing, so that there is no curve."""
    dr_scores, policy, points = budgeted.decision.dr_scores, budgeted.charted.policy, budgeted.curve
    if points is None:
        return None
    style = replace(policy_style(dr_scores.study, policy.name), dash="solid")
    spend = points["spend"]
    figure = new_figure("Spend", _profit_title(dr_scores))
    figure.add_trace(band(spend, points["low"], points["high"], policy.title, style))
    figure.add_trace(line(spend, points["profit"], policy.title, style))
    figure.add_trace(line(spend, points["untargeted"], "Best use without targeting", CONTROL))
    # A baseline goes on to its last customer, whether or not that one is expected to pay.
    end = "Best spend" if policy.model else "Full spend"
    figure.add_trace(_point(end, spend.iloc[-1], points["profit"].iloc[-1], style, "star"))
    if budgeted.limits.are_set:
        spent, earned = budgeted.charted.spend.value, budgeted.charted.profit.value
        figure.add_trace(_point("Within your limits", spent, earned, style, "diamond"))
    budget = budgeted.targeting.budget
    if budget is not None and budget <= 1.5 * spend.max():
        figure.add_vline(budget, line={"color": GREY, "dash": "dash"}, annotation_text="Budget")
    figure.update_xaxes(rangemode="tozero", **money_axis(dr_scores.economics.currency))
    return figure.update_yaxes(**money_axis(dr_scores.economics.currency))


def _point(name: str, spend: float, profit: float, style: Style, symbol: str) -> go.Scatter:
    marker = {"color": style.colour, "size": 15, "symbol": symbol}
    return go.Scatter(x=[spend], y=[profit], name=name, mode="markers", marker=marker)


def _profit_title(dr_scores: DRScores) -> str:
    reference = OutcomeWords.of(dr_scores.study.eval_rows).reference
    return f"Extra {dr_scores.economics.gain_word} over {reference}"


def result_chart(record: Record, result: "Measurement") -> go.Figure:
    """The total comes first, so that the legend takes its colour and not an offer's."""
    names = [TOTAL, *result.offers]
    forecast = [record.forecast.profit, *(record.forecast.offers[n].profit for n in result.offers)]
    measured = [result.profit, *(offer.profit for offer in result.offers.values())]
    colours = [SLATE, *(arm_style(record.arm_names.index(name)).colour for name in result.offers)]
    figure = rows_figure(
        f"Extra {record.economics.gain_word}, with its 95% interval", names, row_height=64
    )
    for name, estimates, shift, symbol in (
        ("Forecast", forecast, -0.15, "circle-open"),
        ("Measured", measured, 0.15, "circle"),
    ):
        figure.add_scatter(
            x=[estimate.value for estimate in estimates],
            y=[place + shift for place in range(len(names))],
            error_x=whiskers(estimates),
            name=name,
            mode="markers",
            marker={"color": colours, "symbol": symbol, "size": 13},
            hovertemplate="%{x}",
        )
    figure.update_xaxes(rangemode="tozero", **money_axis(record.economics.currency))
    figure.update_xaxes(zeroline=True, zerolinecolor=GREY)
    return figure.update_layout(showlegend=True)
