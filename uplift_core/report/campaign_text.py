"""A campaign in plain words. They hold users' text, so a page must escape them."""

from uplift_core.campaign.record import Record, Status
from uplift_core.report import formats
from uplift_core.report.budget_risk import budget_risk
from uplift_core.report.outcome_words import MOST_OFFERS_NAMED, arm_words, in_a_sentence
from uplift_core.study.targeting import Targeting

OFFER_PROFIT = "Gain (95% range)"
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


def fate_rows(record: Record) -> list[dict[str, str]]:
    return [{"Audience": fate, "Rows": formats.count(rows)} for fate, rows in fates(record).items()]


def offer_rows(record: Record) -> list[dict[str, str]]:
    currency = record.economics.currency
    return [
        {
            "Offer": name,
            "Customers": formats.count(offer.customers),
            "Spend": formats.money(offer.spend, currency),
            OFFER_PROFIT: formats.money_estimate(offer.profit, currency),
        }
        for name, offer in record.forecast.offers.items()
        if offer.customers
    ]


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


def drift_rows(record: Record) -> list[dict[str, str]]:
    return [
        {
            "Feature": each.column,
            "Drift": formats.percent(each.distance, decimals=1),
            "More than chance": "Yes" if each.beyond_chance else "No",
            "Blank in the test": formats.percent(each.test_blanks, decimals=1),
            "Blank or new in the audience": formats.percent(each.audience_blanks, decimals=1),
        }
        for each in record.drift
    ]
