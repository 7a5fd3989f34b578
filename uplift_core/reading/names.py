"""Matching the names that people type, and what a name suggests about a column or an arm."""

import re
import unicodedata
from collections.abc import Iterable

from uplift_core.errors import InputError
from uplift_core.reading.notes import listed, quoted


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


ID_WORDS = vocabulary("id uuid guid uid key kundennummer kundennr customerid userid")
SERIAL_WORDS = vocabulary("number no nr num code ref")
PERSON_WORDS = vocabulary(
    "customer cust user client member account subscriber contact visitor person kunde kunden"
    " cliente email mail phone msisdn"
)
TREATMENT_WORDS = vocabulary(
    "treatment treat treated arm variant variation group grp offer promotion promo experiment"
    " test cell condition bucket coupon mailer ab assignment gruppe testgruppe groupe grupo"
)
WEAK_TREATMENT_WORDS = vocabulary("segment campaign version w t discount voucher incentive")
CONTROL_WORDS = vocabulary(
    "control ctrl ctl holdout baseline placebo untreated unexposed kontrolle kontrollgruppe"
    " controle contrôle témoin controllo cg"
)
NOTHING_WORDS = vocabulary("no none not nothing without kein keine ohne sans aucun sin sem blank")
OUTCOME_WORDS = vocabulary(
    "outcome conversion conversions converted convert purchase purchased bought buy ordered"
    " response responded target y label visit visited signup subscribed renewed retained"
    " retention churn churned cancelled canceled unsubscribed gekauft kauf achat compra yes"
)
AMOUNT_WORDS = vocabulary("revenue spend spent sales profit gmv umsatz")
AFTER_SEND_WORDS = vocabulary(
    "exposure exposed opened open click clicks clicked redeemed delivered order orders after post"
)
BEFORE_SEND_WORDS = vocabulary(
    "past prior previous prev pre last history historic historical since before lifetime days"
    " months avg average recency first ever"
)
PLACE_WORDS = vocabulary(
    "country region state province county city town village district area zone territory market"
    " geo dma zip postcode postal store shop branch outlet site location school clinic restaurant"
    " compass direction land pays país pais filiale"
)
DATE_WORDS = vocabulary(
    "date datum fecha dt day joined created registered signup since dob birthday birthdate at on"
)


def key(text: str) -> str:
    """What is left of a name or a label when case, spacing and Unicode form are set aside."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", key(spaced))


def says(name: str, known: frozenset[str]) -> bool:
    return not known.isdisjoint(words(name))


def find(name: str, among: Iterable[str]) -> str | None:
    """The exact name or, failing that, the only one that differs just in case or spacing."""
    among = list(among)
    if name in among:
        return name
    for simplify in (key, words):
        alike = [other for other in among if simplify(other) == simplify(name)]
        if len(alike) == 1 and simplify(name):
            return alike[0]
    return None


def require(name: str, among: Iterable[str], what: str = "column") -> str:
    among = list(among)
    found = find(name, among)
    if found is None:
        raise InputError(f"There is no {what} {quoted(name)}. Choose from {listed(among, 30)}.")
    return found


def unused(name: str, taken: Iterable[str]) -> str:
    taken = set(taken)
    candidate, copy = name, 1
    while candidate in taken:
        copy += 1
        candidate = f"{name} ({copy})"
    return candidate


def is_id_name(name: str) -> bool:
    parts = words(name)
    if not parts:
        return False
    if parts[0] == "id" or parts[-1] in ID_WORDS:
        return True
    return says(name, PERSON_WORDS) and (PERSON_WORDS | SERIAL_WORDS).issuperset(parts)


def is_date_name(name: str) -> bool:
    parts = words(name)
    return bool(parts) and (parts[0] == "date" or parts[-1] in DATE_WORDS)


def is_outcome_name(name: str) -> bool:
    """A span of months or years, as in `spend_12m`, looks back: few tests run so long."""
    looks_back = any(re.fullmatch(r"l?\d+(m|mo|y|yr)|year|ly", word) for word in words(name))
    is_earlier = looks_back or says(name, BEFORE_SEND_WORDS)
    return says(name, OUTCOME_WORDS | AMOUNT_WORDS) and not is_earlier


def is_after_send_name(name: str) -> bool:
    later = OUTCOME_WORDS | AMOUNT_WORDS | AFTER_SEND_WORDS
    return says(name, later) and not says(name, BEFORE_SEND_WORDS)
