"""The flags that say what an outcome is worth and what each offer costs."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.economics import Economics

OPTIONAL = ("margin", "fixed_cost", "audience_size", "currency")


def add_money_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("money").add_argument
    add("--value", metavar="NUMBER|COL", help="of one unit of the outcome (default: 1)")
    add("--margin", type=share, metavar="X%", help="the share of that value which is profit")
    add("--contact-cost", action="append", metavar="ARM=X", help="paid for each contact")
    add("--conversion-cost", action="append", metavar="ARM=X|X%", help="paid on each purchase")
    add("--fixed-cost", type=float, metavar="X", help="paid once, if anyone is contacted")
    add("--audience-size", type=int, metavar="N", help="who shares it (default: the test's size)")
    add("--currency", metavar="SIGN", help="shown before amounts")


def share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ArgumentTypeError(f"give a share such as 0.1 or 10%, not {text!r}") from None


def economics_from(args: Namespace, arm_names: tuple[str, ...]) -> "Economics | None":
    """None if no money was given."""
    from uplift_core.economics import Economics

    optional = {name: getattr(args, name) for name in OPTIONAL if getattr(args, name) is not None}
    if not (optional or args.value or args.contact_cost or args.conversion_cost):
        return None
    try:
        value = float(args.value or 1)
    except ValueError:
        value = args.value
    contact = by_arm(args.contact_cost, "--contact-cost", arm_names)
    conversion = by_arm(args.conversion_cost, "--conversion-cost", arm_names)
    return Economics.of(value, contact, conversion, **optional)


def by_arm(pairs: list[str] | None, flag: str, arm_names: tuple[str, ...]) -> dict[str, str]:
    """ARM=X pairs. Arms match whatever their case and spacing, as they do in a file."""
    from uplift_core.data.names import key

    known = {key(name): name for name in arm_names}
    amounts: dict[str, str] = {}
    for pair in pairs or []:
        given, equals, amount = pair.rpartition("=")
        arm = known.get(key(given))
        if not equals or arm is None:
            arms = ", ".join(map(repr, arm_names))
            raise InputError(f"{flag} takes ARM=X, with an arm among {arms}; not {pair!r}.")
        if amounts.setdefault(arm, amount) != amount:
            raise InputError(f"{flag} is given twice for {arm!r}. Keep one.")
    return amounts
