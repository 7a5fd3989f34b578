"""The flags that override, for one list, the limits that are saved on the Policy page."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from uplift_core.cli.money_options import amount, share, whole_number
from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.study.targeting import Targeting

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
