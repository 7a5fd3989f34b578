"""The verdict in plain words. They hold users' text, so a page must escape them."""

from functools import partial

from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.outcome_words import (
    MOST_OFFERS_NAMED,
    OutcomeWords,
    arm_words,
    in_a_sentence,
)
from uplift_core.study.decision import Decision
from uplift_core.study.plan import EVERYONE


def headline(decision: Decision) -> str:
    """What to do, in one sentence."""
    verdict, judged = decision.verdict, decision.accounts.study.judged
    named = partial(arm_words, judged.arm_names)
    if verdict.kind == "single_offer":
        return f"Give {named(judged.arm_names[verdict.best_arm])} to everyone."
    if verdict.kind == "no_offer":
        if judged.control_is_untreated:
            return "Send nothing."
        return f"Keep {named(judged.arm_names[0])} for everyone."
    shares = decision.table[decision.lead.name].shares
    given = [
        f"{named(offer)} to {formats.percent(shares[offer], decimals=0)}"
        for offer in judged.offers
        if shares[offer] >= 0.005
    ]
    if len(given) > MOST_OFFERS_NAMED:
        contacted = formats.percent(1 - shares[judged.arm_names[0]], decimals=0)
        given = [f"one of {len(given)} offers to {contacted}"]
    rest = "nothing" if judged.control_is_untreated else named(judged.arm_names[0])
    ending = f", and {rest} to the rest" if shares[judged.arm_names[0]] >= 0.005 else ""
    offers = in_a_sentence(given or ["an offer to under 1%"])
    return f"Personalise: give {offers} of customers{ending}."


def explanation(decision: Decision) -> str:
    """What that earns, what personalising adds, and whether the test settles it."""
    return f"{_earnings(decision)} {_personalising(decision)}"


def verdict_text(decision: Decision) -> str:
    return f"{headline(decision)} {explanation(decision)}"


def _total(decision: Decision, each: Estimate, signed: bool = False) -> str:
    total = each.times(decision.accounts.audience_size)
    return formats.money_estimate(total, decision.accounts.economics.currency, signed)


def _earnings(decision: Decision) -> str:
    judged, table = decision.accounts.study.judged, decision.table
    reference = OutcomeWords.of(judged).reference
    across = f"Across {formats.count(decision.accounts.audience_size)} customers"
    if decision.verdict.kind == "no_offer":
        offers = [table[EVERYONE + offer] for offer in judged.offers]
        best = max(offers, key=lambda result: result.profit.value)
        return (
            f"No offer pays when given to everyone. {across} the best of them would earn "
            f"{_total(decision, best.profit)} against {reference}; the range is a 95% interval."
        )
    profit = table[decision.advised.name].profit
    doubt = "" if profit.low > 0 else " So it may yet earn nothing, or lose."
    return (
        f"{across} that earns {_total(decision, profit)} more than {reference}; "
        f"the range is a 95% interval.{doubt}"
    )


def _personalising(decision: Decision) -> str:
    verdict = decision.verdict
    if verdict.kind == "personalise":
        if verdict.best_arm == 0:
            return "No offer pays when given to everyone."
        gain, single = _total(decision, verdict.gain), decision.best_single.title
        return f"Personalising adds {gain} over the best single action ({single})."
    found = (
        f"Personalising would change the profit by {_total(decision, verdict.gain, signed=True)}"
    )
    if verdict.gain.low == verdict.gain.high:
        found = "The model found nobody for whom another action is better"
    if verdict.customers_needed is None:
        return (
            f"{found}, and this test is large enough to say that there is little or no gain in it."
        )
    return (
        f"{found}, but this test is too small to tell whether personalising pays: about "
        f"{formats.count(verdict.customers_needed)} customers would settle it."
    )
