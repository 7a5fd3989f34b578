"""The flags that say what an outcome is worth and what each offer costs."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.economics import Economics
    from uplift_core.experiment import Experiment

OPTIONAL = ("margin", "fixed_cost", "audience_size", "currency")


def add_money_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("money").add_argument
    add("--value", metavar="NUMBER|COL", help="of one unit of the outcome (default: 1)")
    add("--margin", type=share, metavar="X%", help="the share of that value which is profit")
    add("--contact-cost", action="append", metavar="ARM=X", help="paid for each contact")
    add("--conversion-cost", action="append", metavar="ARM=X|X%", help="paid on each purchase")
    add("--fixed-cost", type=amount, metavar="X", help="paid once, if anyone is contacted")
    add(
        "--audience-size",
        type=whole_number,
        metavar="N",
        help="who shares it (default: the test's size)",
    )
    add("--currency", metavar="SIGN", help="shown before amounts")


def share(text: str) -> float:
    try:
        return _number(text[:-1]) / 100 if text.endswith("%") else _number(text)
    except InputError:
        raise ArgumentTypeError(f"give a share such as 0.1 or 10%, not {text!r}") from None


def amount(text: str) -> float:
    try:
        return _number(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def whole_number(text: str) -> int:
    from uplift_core.reading.typed import typed_number

    try:
        return int(text) if text.isdecimal() else int(typed_number(text, whole=True))
    except InputError as error:
        raise ArgumentTypeError(str(error)) from None


def economics_from(args: Namespace, test: "Experiment", saved: "Economics") -> "Economics":
    """`saved`, with what the flags name changed and nothing else."""
    from uplift_core.economics import Economics

    changes: dict[str, Any] = {
        name: getattr(args, name) for name in OPTIONAL if getattr(args, name) is not None
    }
    if args.value:
        changes["value"] = _value(args.value, test.columns.columns)
    contact = by_arm(args.contact_cost, "--contact-cost", test.arm_names)
    conversion = by_arm(args.conversion_cost, "--conversion-cost", test.arm_names)
    given = Economics.of(1.0, _plainly(contact), _plainly(conversion))

    def of_other_arms(costs: dict[str, float]) -> dict[str, float]:
        """One flag gives an arm's amount or its share, so it replaces whichever was there."""
        return {arm: cost for arm, cost in costs.items() if arm not in conversion}

    return replace(
        saved,
        contact_cost=saved.contact_cost | given.contact_cost,
        conversion_cost=of_other_arms(saved.conversion_cost) | given.conversion_cost,
        discount_share=of_other_arms(saved.discount_share) | given.discount_share,
        **changes,
    )


def by_arm(pairs: list[str] | None, flag: str, arm_names: tuple[str, ...]) -> dict[str, str]:
    """ARM=X pairs. Arms match whatever their case and spacing, as they do in a file."""
    from uplift_core.reading.names import key

    known = {key(name): name for name in arm_names}
    amounts: dict[str, str] = {}
    for pair in pairs or []:
        given, equals, figure = pair.rpartition("=")
        arm = known.get(key(given))
        if not equals or arm is None:
            arms = ", ".join(map(repr, arm_names))
            raise InputError(f"{flag} takes ARM=X, with an arm among {arms}; not {pair!r}.")
        if amounts.setdefault(arm, figure) != figure:
            raise InputError(f"{flag} is given twice for {arm!r}. Keep one.")
    return amounts


def _plainly(costs: dict[str, str]) -> dict[str, str]:
    """Each as Python writes it, with any percent sign kept."""
    plain = {}
    for arm, text in costs.items():
        figure = text.strip().removesuffix("%")
        try:
            plain[arm] = f"{_number(figure)}{text.strip()[len(figure) :]}"
        except InputError as error:
            raise InputError(f"The cost of {arm!r} must be a number. {error}") from None
    return plain


def _value(text: str, columns: Collection[str]) -> float | str:
    with suppress(ValueError):
        return float(text)
    return text if text in columns or any(map(str.isalpha, text)) else _number(text)


def _number(text: str) -> float:
    """As a script writes it, with a decimal point; failing that, as a file's numbers are read."""
    from uplift_core.reading.typed import typed_number

    with suppress(ValueError):
        return float(text)
    return typed_number(text)
