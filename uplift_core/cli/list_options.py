"""The flags of `score` that override the saved limits, or answer questions about an audience."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from uplift_core.campaign.request import AudienceAnswers
from uplift_core.cli.money_options import amount, share, whole_number
from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.workflow.decide import Targeting

Number = TypeVar("Number", int, float)
LIFTED = "none"
LIMITS = ("budget", "budget_risk", "max_contacts", "min_return")


def add_limit_options(parser: ArgumentParser) -> None:
    about = (
        f"Those saved on the Policy page apply unless a flag overrides them. {LIFTED} lifts one."
    )
    group = parser.add_argument_group("limits", about)
    add = partial(group.add_argument, default=SUPPRESS)
    add("--budget", type=_or_none(amount), metavar="X", help="the most to spend, in total")
    add(
        "--budget-risk",
        type=share,
        metavar="SHARE",
        help="the chance that real spend passes the budget (default: 5%%)",
    )
    add("--max-contacts", type=_or_none(whole_number), metavar="N", help="the most to contact")
    add("--min-return", type=_or_none(share, 0.0), metavar="SHARE", help="on each unit of spend")
    add("--max-offer", action="append", default=[], metavar="OFFER=N", help="the most of an offer")
    add("--no-limits", action="store_true", default=False, help="set aside all the saved limits")


def with_limit_options(saved: "Targeting", args: Namespace) -> "Targeting":
    kept = type(saved)() if args.no_limits else saved
    usage = f"--max-offer takes OFFER=N, with a whole number or {LIFTED}"
    try:
        given = {k: _or_none(whole_number)(cap) for k, cap in pairs(args.max_offer, usage).items()}
    except ArgumentTypeError:
        raise InputError(f"{usage}.") from None
    caps = {offer: cap for offer, cap in (kept.max_per_offer | given).items() if cap is not None}
    limits = {name: getattr(args, name) for name in LIMITS if name in args}
    return replace(kept, policy=args.policy, max_per_offer=caps, **limits)


def pairs(texts: list[str] | None, usage: str) -> dict[str, str]:
    found = dict(text.rpartition("=")[::2] for text in texts or [])
    if "" in found:
        raise InputError(f"{usage}.")
    return found


def _or_none(
    read: Callable[[str], Number], lifted: Number | None = None
) -> Callable[[str], Number | None]:
    return lambda text: lifted if text.lower() == LIFTED else read(text)


def add_audience_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("answers about the audience, which are remembered").add_argument
    add("--test-sent", metavar="DATE", help="the day of the test's send, if it was not given then")
    add(
        "--as-is",
        action="append",
        metavar="COL",
        help="this column is right, though unlike the test's (repeats)",
    )
    add(
        "--rescale",
        action="append",
        metavar="COL=X",
        help="multiply a column into the test's units, as in spend=1/100 (repeats)",
    )


def audience_answers(args: Namespace) -> AudienceAnswers:
    as_is = [(name, 1.0) for name in args.as_is or ()]
    return AudienceAnswers(args.test_sent, (*as_is, *map(_factor, args.rescale or ())))


def _factor(text: str) -> tuple[str, float]:
    name, _, written = text.rpartition("=")
    over, _, under = written.partition("/")
    try:
        factor = float(over) / float(under or 1)
    except (ValueError, ZeroDivisionError):
        factor = 0.0
    if not name or not 1e-12 < factor < 1e12:
        raise InputError("--rescale takes a column and a factor above zero, as in spend=1/100.")
    return name, factor
