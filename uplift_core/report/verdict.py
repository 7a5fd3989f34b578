"""The verdict in plain words. They hold users' text, so a page must escape them."""

from functools import partial

from uplift_core.allocation.limits import Limits
from uplift_core.data.summary import Summary
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats
from uplift_core.report.campaign_text import limits_in_words
from uplift_core.report.outcome_words import (
    MOST_OFFERS_NAMED,
    OutcomeWords,
    arm_words,
    capitalised,
    in_a_sentence,
)
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.limited import LimitedDecision, LimitedPolicy
from uplift_core.study.spending import chance_over_budget
from uplift_core.study.targeting import Budgeted

# Below this share of the audience, a headline counts customers.
FEW = 0.01


def headline(budgeted: Budgeted) -> str:
    """What to do within the limits, in one sentence."""
    verdict, advised = budgeted.limited.verdict, budgeted.limited.advised
    eval_rows = budgeted.decision.dr_scores.study.eval_rows
    named = partial(arm_words, eval_rows.arm_names)
    if verdict.kind == "no_offer":
        if eval_rows.control_is_untreated:
            return "Send nothing."
        return f"Keep {named(eval_rows.arm_names[0])} for everyone."
    if verdict.kind == "single_offer":
        offer = named(eval_rows.arm_names[verdict.best_arm])
        if not advised.is_held_back:
            return f"Give {offer} to everyone."
        return (
            f"Give {offer} to the {formats.count(advised.contacted)} customers your limits allow."
        )
    shares, size = advised.shares, budgeted.decision.dr_scores.audience_size
    counts = advised.is_held_back and advised.contacted < FEW * size
    least = (0.5 / size) if counts else 0.005

    def part(share: float) -> str:
        return formats.count(share * size) if counts else formats.percent(share, decimals=0)

    given = [
        f"{named(name)} to {part(shares[name])}"
        for name in eval_rows.offers
        if shares[name] >= least
    ]
    if len(given) > MOST_OFFERS_NAMED:
        given = [f"one of {len(given)} offers to {part(1 - shares[eval_rows.arm_names[0]])}"]
    rest = "nothing" if eval_rows.control_is_untreated else named(eval_rows.arm_names[0])
    ending = f", and {rest} to the rest" if shares[eval_rows.arm_names[0]] >= 0.005 else ""
    offers = in_a_sentence(given or ["an offer to under 1%"])
    return f"Personalise: give {offers} {'customers' if counts else 'of customers'}{ending}."


def explanation(budgeted: Budgeted) -> str:
    """What that earns, what personalising adds, and whether the test settles it."""
    limited = budgeted.limited
    sentences = [
        _earnings(budgeted),
        best_against_second(limited) if limited.verdict.kind == "single_offer" else "",
        _personalising(limited),
        _without_limits(limited),
        OutcomeWords.of(budgeted.decision.dr_scores.study.eval_rows).direction,
    ]
    return " ".join(filter(None, sentences))


def verdict_text(budgeted: Budgeted) -> str:
    return f"{headline(budgeted)} {explanation(budgeted)}"


def runner_up(limited: LimitedDecision) -> str:
    """`best_against_second`, unless the verdict has said it."""
    return "" if limited.verdict.kind == "single_offer" else best_against_second(limited)


def best_against_second(limited: LimitedDecision) -> str:
    """Nothing, where there is one offer."""
    verdict, dr_scores = limited.verdict, limited.decision.dr_scores
    if verdict.over_second is None:
        return ""
    first, second = (f"“{dr_scores.study.arm_names[arm]}”" for arm in verdict.best_offers[:2])
    lead = _money(dr_scores, verdict.over_second.times(dr_scores.audience_size), signed=True)
    beats = "clearly beats" if verdict.over_second.low > 0 else "does not clearly beat"
    return f"Without targeting, {first} {beats} the next best offer, {second}: {lead}."


def doubts(budgeted: Budgeted, summary: Summary) -> list[str]:
    """What undermines the verdict, to be shown beside it."""
    decision, budget = budgeted.decision, budgeted.targeting.budget
    found = [f"{check.name}: {check.message}" for check in summary.caveats]
    if decision.dr_scores.study.is_outdated(decision.lead.name, decision.dr_scores.economics):
        found.append(f"The verdict rests on {decision.lead.title}, which learned from other costs.")
    if budget is not None and decision.dr_scores.control_has_costs:
        spend = budgeted.limited.advised.spend
        if chance_over_budget(spend, budget) > budgeted.targeting.budget_risk + 0.005:
            least = formats.money(spend.value, decision.dr_scores.economics.currency)
            found.append(
                f"The budget is too small: everyone who is not on the list gets "
                f"“{decision.dr_scores.study.arm_names[0]}”, and that counts against it. This "
                f"would spend about {least}."
            )
    return found


def caveats(budgeted: Budgeted, summary: Summary) -> list[str]:
    return [*filter(None, [without_costs(budgeted.decision.dr_scores)]), *doubts(budgeted, summary)]


def departure(budgeted: Budgeted) -> str:
    """Where the list will not be the one that the verdict describes."""
    if not budgeted.is_overruled:
        return ""
    limits = " within your limits" if budgeted.limits.are_set else ""
    return (
        f"You have overruled the verdict. Your list will follow “{budgeted.policy.title}”{limits}, "
        f"which earns {_money(budgeted.decision.dr_scores, budgeted.result.profit)}."
    )


def without_costs(dr_scores: DRScores) -> str:
    """Nothing, once any cost has been entered."""
    if dr_scores.economics.has_costs:
        return ""
    worth = ""
    if dr_scores.economics.value == 1:
        worth = f"each {OutcomeWords.of(dr_scores.study.eval_rows).unit} counts as worth 1 and "
    return f"No costs have been entered yet, so {worth}every offer counts as free."


def _money(dr_scores: DRScores, total: Estimate, signed: bool = False) -> str:
    return formats.money_estimate(total, dr_scores.economics.currency, signed)


def _earnings(budgeted: Budgeted) -> str:
    limited, dr_scores = budgeted.limited, budgeted.decision.dr_scores
    verdict, reference = limited.verdict, OutcomeWords.of(dr_scores.study.eval_rows).reference
    across = f"Across {formats.count(dr_scores.audience_size)} customers"
    if limited.binds or limited.advised.is_held_back:
        across += f", with {limits_in_words(budgeted.targeting, dr_scores.economics.currency)},"
    if verdict.kind == "no_offer":
        best = limited.single_profit(verdict.best_offers[0])
        if limited.binds and best.low == best.high == 0:
            return f"{across} no offer can be given without targeting."
        return (
            f"{_no_offer_pays(limited)} {across} the best of them would earn "
            f"{_money(dr_scores, best)} against {reference}; the range is a 95% interval."
        )
    profit = limited.advised.profit
    doubt = "" if profit.low > 0 else " So it may yet earn nothing, or lose."
    if verdict.kind == "single_offer" and limited.advised.is_held_back:
        at_random = _money(dr_scores, limited.single_profit(verdict.best_arm))
        doubt += (
            " The best prospects go first. Filling the same limits with customers drawn at random "
            f"would earn {at_random}."
        )
    return (
        f"{across} that earns {_money(dr_scores, profit)} more than {reference}; "
        f"the range is a 95% interval.{doubt}"
    )


def _no_offer_pays(limited: LimitedDecision) -> str:
    if limited.binds:
        return "Within your limits, no offer pays without targeting."
    return "No offer pays when given to everyone."


def _personalising(limited: LimitedDecision) -> str:
    verdict, dr_scores = limited.verdict, limited.decision.dr_scores
    gain = verdict.gain.times(dr_scores.audience_size)
    if verdict.kind == "personalise":
        if verdict.best_arm == 0:
            return _no_offer_pays(limited)
        single = limited.best_single.title
        if limited.binds:
            single = f"{dr_scores.study.arm_names[verdict.best_arm]} at random, in the same limits"
        return (
            f"Personalising adds {_money(dr_scores, gain)} over the best single action ({single})."
        )
    change = _money(dr_scores, gain, signed=True)
    found = f"Personalising would change the {dr_scores.economics.gain_word} by {change}"
    if limited.binds and verdict.best_arm:
        found = f"against that draw, {found.lower()[0]}{found[1:]}"
    if gain.low == gain.high == 0:
        found = "The model found nobody for whom another action is better"
    found = capitalised(found)
    if verdict.customers_needed is None:
        if gain.high < 0:
            return f"{found}, so there is no gain in it."
        return (
            f"{found}, and this test is large enough to say that there is little or no gain in it."
        )
    settle = f"about {formats.count(verdict.customers_needed)} customers would settle it."
    if gain.low > 0:
        return f"{found}. That is likely a gain, but not yet one over every single action: {settle}"
    return f"{found}, but this test is too small to tell whether personalising pays: {settle}"


def _without_limits(limited: LimitedDecision) -> str:
    """Said where the limits change the advice, since they may be the thing to change."""
    decision = limited.decision
    if limited.advised.policy.name == decision.advised.name:
        return ""
    free = LimitedPolicy(decision, decision.advised, Limits())
    if not free.contacted:
        return ""
    spend = formats.money(free.spend.value, decision.dr_scores.economics.currency)
    return (
        f"With no limits the advice would be to follow “{free.policy.title}”, "
        f"which spends {spend} and earns {_money(decision.dr_scores, free.profit)}."
    )
