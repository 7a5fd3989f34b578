"""The few large figures that head a policy, a list and a result. They hold users' text."""

from dataclasses import dataclass

from uplift_core.campaign.measurement import Measurement
from uplift_core.campaign.record import Record
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.estimate_columns import value_and_interval
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.result_text import FORECAST, MEASURED
from uplift_core.study.budgeting import Budgeted, extra_outcome
from uplift_core.study.decision import Decision, PolicyResult
from uplift_core.study.policies import Policy


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    detail: str
    meaning: str = ""

    @classmethod
    def of(cls, label: str, written: str, meaning: str) -> "KeyFigure":
        """`written` is an estimate, as `formats` writes it."""
        value, interval = value_and_interval(written)
        return cls(
            label, value, "Exact" if interval == f"{value} to {value}" else interval, meaning
        )


def verdict_figures(decision: Decision) -> list[KeyFigure]:
    result = decision.table[decision.advised.name]
    spend = result.spend.times(decision.accounts.audience_size)
    return _policy_figures(decision, decision.advised, result, spend)


def budget_figures(budgeted: Budgeted) -> list[KeyFigure]:
    return _policy_figures(budgeted.decision, budgeted.policy, budgeted.result, budgeted.spend)


def forecast_figures(record: Record, test: Experiment) -> list[KeyFigure]:
    """Profit, spend, the outcome and the risk first; then what finance also asks."""
    forecast, currency = record.forecast, record.economics.currency
    return [
        *_totals(test, currency, forecast.profit, forecast.spend, forecast.outcome),
        KeyFigure(
            "Chance of a loss",
            formats.chance(forecast.chance_of_loss),
            f"Against {OutcomeWords.of(test).reference}",
            "How likely the extra profit is to fall below zero.",
        ),
        _cost_each(record, test),
        _over_simple(record, test),
    ]


def result_figures(record: Record, result: Measurement, test: Experiment) -> list[KeyFigure]:
    forecast, currency = record.forecast, record.economics.currency
    spend = formats.money_like(forecast.spend, currency)
    return [
        KeyFigure.of(
            MEASURED,
            formats.money_estimate(result.profit, currency),
            "Those contacted against those held out, whether or not the message arrived.",
        ),
        KeyFigure.of(
            FORECAST,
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


def _policy_figures(
    decision: Decision, policy: Policy, result: PolicyResult, spend: Estimate
) -> list[KeyFigure]:
    """Totals for the audience, as `spend` already is."""
    accounts, size = decision.accounts, decision.accounts.audience_size
    profit, extra = result.profit.times(size), extra_outcome(decision, policy).times(size)
    given = size * sum(list(result.shares.values())[1:])
    return [
        *_totals(accounts.study.judged, accounts.economics.currency, profit, spend, extra),
        KeyFigure(
            "Customers given an offer", formats.count(given), f"Out of {formats.count(size)}"
        ),
    ]


def _totals(
    test: Experiment, currency: str, profit: Estimate, spend: Estimate, extra: Estimate
) -> list[KeyFigure]:
    over = f"over {OutcomeWords.of(test).reference}, with its 95% interval"
    return [
        KeyFigure.of(
            "Extra profit", formats.money_estimate(profit, currency), f"After all costs, {over}."
        ),
        KeyFigure.of(
            "Spend",
            formats.money_estimate(spend, currency),
            f"Contacts, discounts redeemed and any fixed cost, {over}.",
        ),
        _extra_outcome(test, extra),
    ]


def _extra_outcome(test: Experiment, extra: Estimate) -> KeyFigure:
    words = OutcomeWords.of(test)
    written = formats.number_estimate(extra)
    if test.is_yes_no:
        written = formats.with_interval(extra, formats.count)
    meaning = f"Caused by the offers, over {words.reference}, with its 95% interval."
    return KeyFigure.of(words.extra, written, meaning)


def _cost_each(record: Record, test: Experiment) -> KeyFigure:
    spend, currency = record.forecast.spend, record.economics.currency
    gained, unit = record.forecast.outcome, OutcomeWords.of(test).unit
    label = f"Cost per {unit}" if test.lower_is_better else f"Cost per extra {unit}"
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
