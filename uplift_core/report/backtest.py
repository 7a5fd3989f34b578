"""A backtest in words, as a table and as a chart. Money is per customer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from uplift_core.economics import Economics
from uplift_core.metrics.estimate import Estimate
from uplift_core.reading.names import require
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


@dataclass(frozen=True, eq=False)
class Backtested:
    """The `study` has the plan that was backtested, whichever the project has now."""

    results: BacktestResults
    study: Study
    economics: Economics
    date_column: str
    undated_rows: int

    @property
    def text(self) -> str:
        results, lead, economics = self.results, self.study.plan.lead.name, self.economics
        profits, words = results.profits(lead), OutcomeWords.of(self.study.eval_rows)
        earned = formats.money_estimate(results.overall(lead), economics.currency)
        gained = sum(profit.low > 0 for profit in profits)
        lost = sum(profit.high < 0 for profit in profits)
        return (
            f"Trained only on the past, {results.policies[lead].title} would have added {earned} "
            f"of {economics.gain_word} a customer over {words.reference}. It clearly gained in "
            f"{gained} of {len(profits)} judged periods, and clearly lost in {lost or 'none'}. "
            f"The periods follow “{self.date_column}”. {words.direction}"
        )

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{period_label(period)} was not judged. {period.problem}"
            for period in self.results.periods
            if period.problem
        ]
        undated = f"Rows left out for having no date: {formats.count(self.undated_rows)}."
        return [*notes, undated] if self.undated_rows else notes

    @property
    def table(self) -> ReportTable:
        """A row for each policy, with a column for each period."""
        periods = list(map(period_label, self.results.periods))
        rows: list[Row] = [
            {
                "Policy": self.title(name),
                "All periods": self.results.overall(name),
                **dict(zip(periods, self._by_period(name), strict=True)),
            }
            for name in self.results.policies
        ]
        return ReportTable("Backtest", rows, money_writer(self.economics.currency))

    @property
    def main_policies(self) -> list[str]:
        """The lead model, and those that need none."""
        lead, policies = self.study.plan.lead.name, self.results.policies
        return [name for name, result in policies.items() if name == lead or not result.is_model]

    def title(self, policy: str) -> str:
        result = self.results.policies[policy]
        return f"{result.title} (out of date)" if result.outdated else result.title

    def chart(self, policies: Sequence[str] | None = None) -> go.Figure:
        results, currency = self.results, self.economics.currency
        policies = self.main_policies if policies is None else policies
        policies = [require(name, results.policies, "policy") for name in policies]
        figure = new_figure("", f"Extra {self.economics.gain_word} per customer")
        places = np.arange(len(results.periods))
        for place, name in enumerate(policies):
            style, profits = policy_style(self.study, name), self._by_period(name)
            # Side by side within a period, so that no interval hides another.
            shift = 0.4 * (place - (len(policies) - 1) / 2) / len(policies)
            dash = "solid" if results.policies[name].is_model else "dot"
            figure.add_scatter(
                x=places + shift,
                y=[profit.value for profit in profits],
                name=label(self.title(name)),
                mode="lines+markers",
                line={"color": style.colour, "dash": dash, "width": 1.5},
                marker={"symbol": style.marker, "size": 9},
                error_y=whiskers(profits, style.colour),
                hovertext=[label(formats.money_estimate(profit, currency)) for profit in profits],
                hoverinfo="name+text",
            )
        ticks = [
            period_label(each).replace(" to ", " to<br>") + "<br>(not judged)" * bool(each.problem)
            for each in results.periods
        ]
        figure.update_xaxes(tickvals=places, ticktext=ticks, range=[-0.5, len(places) - 0.5])
        figure.update_yaxes(rangemode="tozero", **money_axis(currency))
        return figure.update_layout(showlegend=True, xaxis_zeroline=False)

    def to_json(self) -> dict[str, Any]:
        results = self.results
        return {
            "date": self.date_column,
            "undated_rows": self.undated_rows,
            "text": self.text,
            "better": self.study.eval_rows.outcome.better,
            "periods": [
                {
                    "first_day": period.first_day.isoformat(),
                    "last_day": period.last_day.isoformat(),
                    "rows": period.rows,
                    "past_rows": period.past_rows,
                    "problem": period.problem or None,
                    "profit": {name: asdict(each.profit) for name, each in (own or {}).items()},
                }
                for period, own in zip(results.periods, results.results, strict=True)
            ],
            "profit": {name: asdict(results.overall(name)) for name in results.policies},
        }

    def _by_period(self, policy: str) -> list[Estimate]:
        return [own[policy].profit if own else UNKNOWN for own in self.results.results]
