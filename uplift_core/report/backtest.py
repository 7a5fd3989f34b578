"""A backtest in words, as a table and as a chart. Money is per customer."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import plotly.graph_objects as go

from uplift_core.economics import Economics
from uplift_core.report import formats
from uplift_core.report.chart_parts import label, money_axis, new_figure, whiskers
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.palette import policy_style
from uplift_core.report.tables import UNKNOWN, ReportTable, Row, money_writer
from uplift_core.study.backtest import BacktestResults, Period
from uplift_core.study.study import Study


def period_label(period: Period) -> str:
    first, last = (f"{day.day} {day:%b %Y}" for day in (period.first_day, period.last_day))
    return first if first == last else f"{first} to {last}"


def policy_label(backtest: BacktestResults, name: str) -> str:
    result = backtest.policies[name]
    return f"{result.title} (out of date)" if result.outdated else result.title


def backtest_summary(
    backtest: BacktestResults, study: Study, lead: str, economics: Economics, date_column: str
) -> str:
    profits, words = backtest.profits(lead), OutcomeWords.of(study.eval_rows)
    earned = formats.money_estimate(backtest.overall(lead), economics.currency)
    gained = sum(profit.low > 0 for profit in profits)
    lost = sum(profit.high < 0 for profit in profits)
    return (
        f"Trained only on the past, {backtest.policies[lead].title} would have added {earned} of "
        f"{economics.gain_word} a customer over {words.reference}. It clearly gained in {gained} "
        f"of {len(profits)} judged periods, and clearly lost in {lost or 'none'}. "
        f"The periods follow “{date_column}”. {words.direction}"
    )


def backtest_notes(backtest: BacktestResults, undated_rows: int) -> list[str]:
    notes = [
        f"{period_label(period)} was not judged. {period.problem}"
        for period in backtest.periods
        if period.problem
    ]
    undated = f"Rows left out for having no date: {formats.count(undated_rows)}."
    return [*notes, undated] if undated_rows else notes


def backtest_table(backtest: BacktestResults, currency: str) -> ReportTable:
    """A row for each policy, with a column for each period."""
    rows: list[Row] = [
        {
            "Policy": policy_label(backtest, name),
            "All periods": backtest.overall(name),
            **{
                period_label(period): results[name].profit if results else UNKNOWN
                for period, results in zip(backtest.periods, backtest.results, strict=True)
            },
        }
        for name in backtest.policies
    ]
    return ReportTable("Backtest", rows, money_writer(currency))


def backtest_chart(
    backtest: BacktestResults, study: Study, policies: Sequence[str], economics: Economics
) -> go.Figure:
    figure = new_figure("", f"Extra {economics.gain_word} per customer")
    currency = economics.currency
    places = np.arange(len(backtest.periods))
    for place, name in enumerate(policies):
        style = policy_style(study, name)
        profits = [results[name].profit if results else UNKNOWN for results in backtest.results]
        # Side by side within a period, so that no interval hides another.
        shift = 0.4 * (place - (len(policies) - 1) / 2) / len(policies)
        is_model = backtest.policies[name].is_model
        figure.add_scatter(
            x=places + shift,
            y=[profit.value for profit in profits],
            name=label(policy_label(backtest, name)),
            mode="lines+markers",
            line={"color": style.colour, "dash": "solid" if is_model else "dot", "width": 1.5},
            marker={"symbol": style.marker, "size": 9},
            error_y=whiskers(profits, style.colour),
            hovertext=[label(formats.money_estimate(profit, currency)) for profit in profits],
            hoverinfo="name+text",
        )
    ticks = [
        period_label(period).replace(" to ", " to<br>") + "<br>(not judged)" * bool(period.problem)
        for period in backtest.periods
    ]
    figure.update_xaxes(tickvals=places, ticktext=ticks, range=[-0.5, len(places) - 0.5])
    figure.update_xaxes(zeroline=False)
    return figure.update_yaxes(rangemode="tozero", **money_axis(currency)).update_layout(
        showlegend=True
    )


def backtest_json(backtest: BacktestResults) -> dict[str, Any]:
    periods = [
        {
            "first_day": period.first_day.isoformat(),
            "last_day": period.last_day.isoformat(),
            "rows": period.rows,
            "past_rows": period.past_rows,
            "problem": period.problem or None,
            "profit": {name: asdict(result.profit) for name, result in (results or {}).items()},
        }
        for period, results in zip(backtest.periods, backtest.results, strict=True)
    ]
    overall = {name: asdict(backtest.overall(name)) for name in backtest.policies}
    return {"periods": periods, "profit": overall}
