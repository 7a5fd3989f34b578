"""The few large figures that head a policy, a list and a result. They hold users' text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uplift_core.campaign.record import Record
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.study.limited import LimitedPolicy

if TYPE_CHECKING:  # Measuring loads DuckDB, which a verdict need not wait for.
    from uplift_core.campaign.measurement import Measurement


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    detail: str
    meaning: str = ""

    @classmethod
    def of(cls, label: str, written: formats.Written, meaning: str) -> "KeyFigure":
        is_exact = written.low == written.value == written.high
        return cls(label, written.value, "Exact" if is_exact else written.interval, meaning)


def limited_figures(result: LimitedPolicy) -> list[KeyFigure]:
    dr_scores = result.decision.dr_scores
    test, out_of = dr_scores.study.eval_rows, f"Out of {formats.count(dr_scores.audience_size)}"
    return [
        *_totals(test, dr_scores.economics, result.profit, result.spend, result.extra_outcome),
        KeyFigure("Customers given an offer", formats.count(result.contacted), out_of),
    ]


def forecast_figures(record: Record, test: Experiment) -> list[KeyFigure]:
    """Profit, spend, the outcome and the risk first; then what finance also asks."""
    forecast, economics = record.forecast, record.economics
    return [
        *_totals(test, economics, forecast.profit, forecast.spend, forecast.outcome),
        KeyFigure(
            "Chance of a loss",
            formats.chance(forecast.chance_of_loss),
            f"Against {OutcomeWords.of(test).reference}",
            f"How likely the extra {economics.gain_word} is to fall below zero.",
        ),
        _cost_each(record, test),
        _over_simple(record, test),
    ]


def result_figures(record: Record, result: "Measurement", test: Experiment) -> list[KeyFigure]:
    forecast, currency = record.forecast, record.economics.currency
    spend = formats.money_like(forecast.spend, currency)
    return [
        KeyFigure.of(
            f"Measured {record.economics.gain_word}",
            formats.money_estimate(result.profit, currency),
            "Those contacted against those held out, whether or not the message arrived.",
        ),
        KeyFigure.of(
            f"Forecast {record.economics.gain_word}",
            formats.money_estimate(forecast.profit, currency),
            "Frozen when the list was made.",
        ),
        KeyFigure(
            "Spend",
            spend(result.spend),
            f"Forecast: {spend(forecast.spend.value)}",
            "At the campaign's costs, taking it that every buyer who had an offer redeemed it.",
        ),
        _extra_outcome(test, result.outcome),
    ]


def _totals(
    test: Experiment, economics: Economics, profit: Estimate, spend: Estimate, extra: Estimate
) -> list[KeyFigure]:
    costs = "After all costs" if economics.has_costs else "Before any cost"
    control = "" if test.control_is_untreated else ", the reference offer's included"
    return [
        KeyFigure.of(
            f"Extra {economics.gain_word}",
            formats.money_estimate(profit, economics.currency),
            f"{costs}, over {OutcomeWords.of(test).reference}, with its 95% interval.",
        ),
        KeyFigure.of(
            "Spend",
            formats.money_estimate(spend, economics.currency),
            f"Contacts, discounts redeemed and any fixed cost{control}, with its 95% interval.",
        ),
        _extra_outcome(test, extra),
    ]


def _extra_outcome(test: Experiment, extra: Estimate) -> KeyFigure:
    words = OutcomeWords.of(test)
    written = formats.number_estimate(extra)
    if test.outcome.is_yes_no:
        written = formats.with_interval(extra, formats.count)
    meaning = f"Caused by the offers, over {words.reference}, with its 95% interval."
    return KeyFigure.of(words.extra, written, meaning)


def _cost_each(record: Record, test: Experiment) -> KeyFigure:
    spend, currency = record.forecast.spend, record.economics.currency
    gained, unit = record.forecast.outcome, OutcomeWords.of(test).unit
    label = f"Cost per {unit}" if test.outcome.lower_is_better else f"Cost per extra {unit}"
    meaning = "Spend, divided by the outcome that the campaign causes."
    if gained.value <= 0:
        return KeyFigure(label, formats.MISSING, "No gain is expected", meaning)
    each, least = (formats.money(spend.value / n, currency) for n in (gained.value, gained.high))
    most = (
        f"to {formats.money(spend.value / gained.low, currency)}" if gained.low > 0 else "or more"
    )
    return KeyFigure(label, each, f"{least} {most}", meaning)


def _over_simple(record: Record, test: Experiment) -> KeyFigure:
    forecast, label = record.forecast, "Gain over the best simple policy"
    simple = f"“{forecast.simple_offer}” without targeting" if forecast.simple_offer else None
    nothing = OutcomeWords.of(test).reference
    meaning = f"Within the same limits, the best simple policy is {simple or nothing}."
    if forecast.over_simple is None:
        return KeyFigure(label, formats.MISSING, "This is that policy", meaning)
    gain = formats.money_estimate(forecast.over_simple, record.economics.currency)
    return KeyFigure.of(label, gain, meaning)
