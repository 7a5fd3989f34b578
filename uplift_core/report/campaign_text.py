"""A campaign and its result in plain words. They hold users' text, so a page must escape them."""

import math
from typing import TYPE_CHECKING

from uplift_core.campaign.record import Record, Status
from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate, critical_value
from uplift_core.report import formats
from uplift_core.report.outcome_words import (
    MOST_OFFERS_NAMED,
    OutcomeWords,
    arm_words,
    in_a_sentence,
)
from uplift_core.report.tables import Quantity, ReportTable, Row, money_writer
from uplift_core.study.spending import chance_over_budget
from uplift_core.study.targeting import Targeting

if TYPE_CHECKING:  # Measuring loads DuckDB, which a verdict need not wait for.
    from uplift_core.campaign.measurement import Measurement


def budget_risk(spend: Estimate, budget: float, currency: str) -> str:
    def money(amount: float) -> str:
        return formats.money(amount, currency)

    chance = chance_over_budget(spend, budget)
    if spend.low == spend.high:
        fits = "over" if chance else "within"
        return f"Spend is exactly {money(spend.value)}, {fits} the budget of {money(budget)}."
    return (
        f"Discounts are paid only when they are used, so expect to spend "
        f"{formats.money_estimate(spend, currency)}. The chance of going over the budget of "
        f"{money(budget)} is {formats.chance(chance).lower()}."
    )


TOTAL = "Whole campaign"
FATES = {
    Status.CONTACTED: "Contacted, by the policy",
    Status.RANDOM_OFFER: "Contacted, in the random slice",
    Status.HELD_OUT: "Held out, to measure the result",
    Status.RANDOM_CONTROL: "Not contacted, in the random slice",
    Status.NOT_TARGETED: "Not targeted",
    Status.SUPPRESSED: "Suppressed",
    Status.REPEATED_ID: "Repeats of an ID",
    Status.NO_ID: "Rows without an ID",
}


def decision_sentence(record: Record) -> str:
    customers = formats.count(record.rows - record.count(Status.REPEATED_ID, Status.NO_ID))
    offers = record.forecast.offers
    counts = {name: offer.customers for name, offer in offers.items() if offer.customers}
    if not counts:
        return f"Contact none of the {customers} customers."
    contact = f"Contact {formats.count(record.contacted)} of {customers} customers"
    if len(counts) == 1:
        return f"{contact}, with {arm_words(record.arm_names, *counts)}."
    if len(counts) > MOST_OFFERS_NAMED:
        return f"{contact}, each with one of {len(counts)} offers."
    given = [f"“{name}” to {formats.count(count)}" for name, count in counts.items()]
    return f"{contact}: {in_a_sentence(given)}."


def why_empty(record: Record) -> str:
    if record.targeting.policy is None and record.policy == "nobody":
        limits = limits_in_words(record.targeting, record.economics.currency)
        size = ""
        if record.economics.fixed_cost and record.audience and not record.economics.audience_size:
            size = (
                "The fixed cost was set against an audience of the test's size: if this one is "
                "larger, give its size with the costs. "
            )
        return (
            f"The test gives no reason to contact anyone at these costs, with {limits}, so the "
            f"list is empty. {size}To send anyway, choose a policy in place of the verdict."
        )
    return "Within its limits, this policy finds nobody worth contacting, so the list is empty."


def budget_sentence(record: Record) -> str:
    budget = record.targeting.budget
    if budget is None:
        return ""
    return budget_risk(record.forecast.spend, budget, record.economics.currency)


def why_not_the_sum(record: Record) -> str:
    money = formats.money_like(record.forecast.profit, record.economics.currency)
    fixed = " It also takes off the fixed cost." if record.economics.fixed_cost else ""
    column = "expected_profit" if record.economics.has_costs else "column of expected gains"
    return (
        f"The list's {column} adds up to "
        f"{money(record.forecast.predicted_profit)}. That is the model's own "
        "opinion of the customers that it picked, which can be too high or too low. "
        f"The forecast of {money(record.forecast.profit.value)} rests instead on "
        "what customers chosen in the same way really did in the test, where the model had not "
        f"seen them.{fixed}"
    )


def fates(record: Record) -> dict[str, int]:
    """What became of the audience's rows."""
    return {text: record.count(status) for status, text in FATES.items() if record.count(status)}


def fates_table(record: Record) -> ReportTable:
    rows: list[Row] = [{"Audience": fate, "Rows": rows} for fate, rows in fates(record).items()]
    return ReportTable("What became of the audience", rows)


def forecast_table(record: Record) -> ReportTable:
    currency = record.economics.currency
    rows: list[Row] = [
        {
            "Offer": name,
            "Customers": offer.customers,
            "Spend": Quantity.money(offer.spend, currency, is_key=True),
            "Gain (95% range)": offer.profit,
        }
        for name, offer in record.forecast.offers.items()
        if offer.customers
    ]
    return ReportTable("Forecast by offer", rows, money_writer(currency))


def defused_note(cells: int) -> str:
    if not cells:
        return ""
    return (
        f"{cells:,} cells start like a spreadsheet formula, and got a leading apostrophe so that "
        "they stay text. An Excel workbook keeps them unchanged."
    )


def limits_in_words(targeting: Targeting, currency: str) -> str:
    limits = []
    if targeting.budget is not None:
        limits.append(f"a budget of {formats.money(targeting.budget, currency)}")
        if targeting.budget_risk != Targeting.budget_risk:
            limits[-1] += f" at a risk of {100 * targeting.budget_risk:.3g}%"
    if targeting.max_contacts is not None:
        limits.append(f"at most {targeting.max_contacts:,} contacts")
    limits += [f"at most {cap:,} on “{name}”" for name, cap in targeting.max_per_offer.items()]
    if targeting.min_return:
        limits.append(f"a return of at least {formats.percent(targeting.min_return)}")
    return ", ".join(limits) or "no limits"


def origin_sentence(record: Record) -> str:
    limits = limits_in_words(record.targeting, record.economics.currency)
    left_out = (
        f" {record.count(status):,} {fate}."
        for status, fate in (
            (Status.HELD_OUT, "more are held out, to measure the result"),
            (Status.SUPPRESSED, "are suppressed"),
        )
        if record.count(status)
    )
    audience = record.audience or "the test's own customers"
    return (
        f"Campaign “{record.name}”: chosen from {audience} by the policy “{record.policy_title}”, "
        f"with {limits}.{''.join(left_out)}"
    )


def drift_table(record: Record) -> ReportTable:
    rows: list[Row] = [
        {
            "Feature": each.column,
            "Drift": Quantity.share(each.distance, decimals=1),
            "More than chance": "Yes" if each.beyond_chance else "No",
            "Blank in the test": Quantity.share(each.test_blanks, decimals=1),
            "Blank or new in the audience": Quantity.share(each.audience_blanks, decimals=1),
        }
        for each in record.drift
    ]
    return ReportTable("Drift from the test", rows)


def result_headline(record: Record, result: "Measurement") -> str:
    profit = result.profit
    amount = formats.money_like(profit, record.economics.currency)(abs(profit.value))
    if profit.low > 0:
        return f"It worked: the campaign earned about {amount}."
    if profit.high < 0:
        return f"The campaign lost about {amount}."
    leaning = "a gain" if profit.value >= 0 else "a loss"
    return f"Too close to call: the best estimate is {leaning} of {amount}."


def result_explanation(record: Record, result: "Measurement", test: Experiment) -> str:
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


def matching_sentence(result: "Measurement") -> str:
    found = result.matching
    loosely = f", {found.matched_loosely:,} of them but for leading zeros, case or a trailing .0"
    return (
        f"{result.source} has {found.rows:,} rows. {found.matched:,} of its IDs are in the "
        f"campaign's audience{loosely * bool(found.matched_loosely)}, and {found.unmatched:,} are "
        "not. Customers who are not in the file count as zero."
    )


def measured_table(record: Record, result: "Measurement") -> ReportTable:
    """The total, which bears the fixed cost, then a row for each offer that was sent."""
    forecast, measured = (
        f"{kind} {record.economics.gain_word}" for kind in ("Forecast", "Measured")
    )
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
    return ReportTable("Results", [total, *rows], money_writer(record.economics.currency))
