"""A measured campaign in plain words. They hold users' text, so a page must escape them."""

import math
from functools import partial

import pandas as pd

from uplift_core.campaign.measurement import Measurement
from uplift_core.campaign.record import Record
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import critical_value
from uplift_core.report import formats
from uplift_core.report.estimate_columns import Row, as_text
from uplift_core.report.outcome_words import OutcomeWords

TOTAL = "Whole campaign"


def estimate_headings(record: Record) -> tuple[str, str]:
    """Of the forecast, and of the measurement."""
    return f"Forecast {record.economics.gain_word}", f"Measured {record.economics.gain_word}"


def result_headline(record: Record, result: Measurement) -> str:
    profit = result.profit
    amount = formats.money_like(profit, record.economics.currency)(abs(profit.value))
    if profit.low > 0:
        return f"It worked: the campaign earned about {amount}."
    if profit.high < 0:
        return f"The campaign lost about {amount}."
    leaning = "a gain" if profit.value >= 0 else "a loss"
    return f"Too close to call: the best estimate is {leaning} of {amount}."


def result_explanation(record: Record, result: Measurement, test: Experiment) -> str:
    forecast, measured, currency = record.forecast.profit, result.profit, record.economics.currency
    gap = measured.value - forecast.value
    by_chance = critical_value() * math.hypot(measured.standard_error, forecast.standard_error)
    against = "The two differ by no more than chance would explain."
    if abs(gap) > by_chance:
        against = f"The result is clearly {'above' if gap > 0 else 'below'} the forecast."
    words, economics = OutcomeWords.of(test), record.economics
    costs = ", after all costs" if economics.has_costs else ", with no costs entered"
    return (
        f"On the {formats.count(record.contacted)} customers contacted, the {economics.gain_word} "
        f"gained over {words.reference} was {formats.money_estimate(measured, currency)}{costs}. "
        f"The forecast was {formats.money_estimate(forecast, currency)}. {against} "
        f"{words.direction} Ranges are 95% intervals."
    )


def matching_sentence(result: Measurement) -> str:
    found = result.matching
    loosely = f", {found.matched_loosely:,} of them but for leading zeros, case or a trailing .0"
    return (
        f"{result.source} has {found.rows:,} rows. {found.matched:,} of its IDs are in the "
        f"campaign's audience{loosely * bool(found.matched_loosely)}, and {found.unmatched:,} are "
        "not. Customers who are not in the file count as zero."
    )


def result_rows(record: Record, result: Measurement) -> list[Row]:
    """The total, which bears the fixed cost, then a row for each offer that was sent."""
    forecast, measured = estimate_headings(record)
    rows: list[Row] = [
        {
            "Offer": name,
            "Contacted": offer.customers,
            "Held out": offer.held_out,
            forecast: record.forecast.offers[name].profit,
            measured: offer.profit,
        }
        for name, offer in result.offers.items()
    ]
    total: Row = {
        "Offer": TOTAL,
        "Contacted": record.contacted,
        "Held out": sum(offer.held_out for offer in result.offers.values()),
        forecast: record.forecast.profit,
        measured: result.profit,
    }
    return [total, *rows]


def result_table(record: Record, result: Measurement) -> pd.DataFrame:
    money = partial(formats.money_estimate, currency=record.economics.currency)
    return as_text(result_rows(record, result), money)
