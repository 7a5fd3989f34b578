"""Which way an outcome is good. A wrong guess reverses the advice, so only plain names decide."""

from uplift_core.data.roles import Roles
from uplift_core.data.summary import Check
from uplift_core.reading import names
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Answer, Question
from uplift_core.reading.words import NO

BAD = names.vocabulary(
    "churn churned churner churns cancelled canceled cancellation cancellations unsubscribed"
    " unsubscribe unsubscribes attrition defaulted"
)
GOOD = (names.OUTCOME_WORDS | names.AMOUNT_WORDS) - BAD | names.vocabulary(
    "purchases buyer buys order orders visits sale sold spending amount value basket margin income"
    " earnings turnover arpu ltv clv aov rev conv cvr click clicks clicked open opens opened"
    " respond responder responses resp reply replied signups signed enrolled enrollment enrolment"
    " registered registration subscribe subscription renew renewal stayed stay kept survived active"
    " activated activation reactivated reactivation engaged engagement upgrade upgraded booked"
    " booking bookings paid payment deposit deposited donated donation donations gave gift gifts"
    " redeemed redemption accepted takeup uptake adopted installed install installs success"
    " successful won win winback voted attended completed transaction transactions units result"
    " y0 y1 ventas vendas ventes compró comprou acheté acquisto bestellt bestellung konversion"
    " conversión conversão ingresos receita omzet gekocht"
)
# Most likely bad, but not so surely that the advice may rest on it.
LIKELY_BAD = names.vocabulary(
    "lapsed lapse exit exited left leave leaver lost loss losses quit dropped dropout abandoned"
    " abandon abandonment inactive dormant closed terminated deactivated uninstalled uninstall"
    " expired cancel cancels unsub optout out complaint complaints complained refund refunds"
    " refunded returns chargeback default delinquent late overdue arrears unpaid missed failed"
    " failure declined rejected bounce bounced fraud spam cost costs downgrade downgraded noshow"
    " defected attrited error errors risk bad debt gekündigt kündigung"
)
# These change what a good word means: "order_returned", "days_to_purchase", "discount_amount".
UNSETTLING = names.vocabulary(
    "returned return until till time delay wait discount claim claims ticket tickets support calls"
    " drop decline decrease reduction stopped paused never zero non un off"
)
TIME_UNITS = names.vocabulary("time days weeks months hours minutes")
AVERTED = names.vocabulary("prevented avoided averted saved")
NEGATIONS = names.NOTHING_WORDS | {"didnt", "didn", "nicht"}


def lower_is_better(outcome: str, success: str | None = None) -> bool | None:
    """None where the names leave it open. `success` is the value that counts as a yes."""
    by_name = _by_name(outcome)
    if success is None:
        return by_name
    if names.key(success) in NO:
        # Whoever counts "not churned" or "0" as the success wants more of it.
        return False
    by_value = _by_name(success)
    if by_value is None and names.says(success, LIKELY_BAD | UNSETTLING | NEGATIONS):
        return None
    return by_name if by_value is None or names.key(success) == "yes" else by_value


def _by_name(name: str) -> bool | None:
    words = {word.rstrip("0123456789") or word for word in names.words(name)}
    turns = len(words & (NEGATIONS | AVERTED))
    if _is_unsettling(name) or turns > 1:
        return None
    if words & BAD:
        return not turns
    if words & LIKELY_BAD:
        return False if words & AVERTED else None
    return False if words & GOOD and not turns else None


def _is_unsettling(name: str) -> bool:
    return names.says(name, UNSETTLING) or _is_duration(name)


def _is_duration(name: str) -> bool:
    return names.says(name, TIME_UNITS) and names.says(name, frozenset({"to", "until", "till"}))


def check_direction(roles: Roles, mean: float, yes_no: bool) -> list[Check]:
    """Nothing, once the direction is known."""
    if roles.lower_is_better is not None:
        return []
    name = str(roles.outcome)
    seen = f"is yes for {mean:.1%} of customers" if yes_no else f"averages {mean:,.2f}"
    text = (
        f"{quoted(name)} {seen}, and its name does not settle whether you want more of it or less. "
        "The wrong way round, the list would hold the customers whom the offer harms. Which way "
        "is better?"
    )
    said = f"{name} {roles.success or ''}"
    sounds_bad = names.says(said, LIKELY_BAD | BAD) != names.says(said, NEGATIONS)
    sounds_bad &= not _is_duration(said)  # A longer time to churn is good.
    recommended = "lower" if sounds_bad else None if _is_unsettling(said) else "higher"
    answers = Answer("higher", "Higher is better"), Answer("lower", "Lower is better")
    question = Question.of("better", text, *answers, column=name, recommended=recommended)
    return [Check.asking("Direction", [question])]
