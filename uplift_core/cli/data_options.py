"""The flags that say how to read a file and what its columns are for."""

import csv
from argparse import SUPPRESS, ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import get_args

from uplift_core.cli.money_options import share
from uplift_core.data.roles import Amounts, OrderRules, Roles
from uplift_core.errors import InputError
from uplift_core.reading.source import DateOrder, DecimalMark, Kind, Part, Source

COLUMN_SETTINGS = {"kind": Kind, "decimal": DecimalMark, "date_order": DateOrder}


def add_reading_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--encoding",
        action="append",
        metavar="[FILE=]NAME",
        help="such as utf-8 or windows-1252; name the file unless it is the command's main one",
    )
    add("--kind", action="append", metavar="COL=KIND", help=", ".join(get_args(Kind)))
    add("--decimal", action="append", metavar="COL=MARK", help="point or comma")
    add("--date-order", action="append", metavar="COL=ORDER", help="day-first or month-first")


def reading_source(path: str, args: Namespace) -> Source:
    """The command's main file, with the flags of `add_reading_options`."""
    return with_reading_options(Source(str(path), args.sheet), args)


def with_reading_options(source: Source, args: Namespace) -> Source:
    """The command's main source, with its files' encodings and what was said of its columns."""

    def encoded(part: Part) -> Part:
        return replace(part, encoding=given_encoding(part.path, args, part.path == source.path))

    source = source.with_each_part(encoded)
    for setting, choices in COLUMN_SETTINGS.items():
        for text in getattr(args, setting) or []:
            column, _, choice = text.rpartition("=")
            if not column or choice not in get_args(choices):
                forms = " or ".join(f"COL={option}" for option in get_args(choices))
                raise InputError(f'--{setting.replace("_", "-")} takes {forms}, not "{text}".')
            source = source.overriding(column, **{setting: choice})
    return source


def given_encoding(path: str, args: Namespace, is_main: bool = False) -> str | None:
    """A bare name is for the main file alone: opt-outs often come from another program."""
    pairs = (text.rpartition("=") for text in args.encoding or [])
    by_file = {file: name for file, _, name in pairs}
    for file in by_file:
        if file and not Path(file).exists() and file not in _names_of_files(args):
            raise InputError(f'--encoding names the file "{file}", and there is no such file.')
    named = by_file.get(str(path)) or by_file.get(Path(path).name)
    return named or (by_file.get("") if is_main else None)


def _names_of_files(args: Namespace) -> set[str]:
    """Any of the command's words may be a file's path, or ARM=path."""
    lists = (value if isinstance(value, list) else [value] for value in vars(args).values())
    return {Path(str(word).rpartition("=")[2]).name for words in lists for word in words}


def add_order_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("orders", "Those left out are worked out.").add_argument
    add("--order-id", metavar="COL", help="the column that names the order; '' for none")
    add("--order-status", metavar="COL", help="the column that says if it stands; '' for none")
    meaning = "an amount is its order's total, its line's, or the price of one unit"
    add("--amounts", choices=get_args(Amounts), help=meaning)
    add("--cancelled", action="append", metavar="STATUS", help="such orders add nothing")
    add("--counted", action="append", metavar="STATUS", help="such orders count")


def order_rules(args: Namespace) -> OrderRules:
    statuses = tuple(args.cancelled or ()), tuple(args.counted or ())
    return OrderRules(args.order_id, args.order_status, args.amounts, *statuses)


def add_data_options(parser: ArgumentParser) -> None:
    """Every flag for an experiment. The command itself adds the `file` argument."""
    _add_role_options(parser)
    add_reading_options(parser)
    sample_help = "read a random share of the rows, such as 20%%"
    parser.add_argument("--sample", type=share, default=1.0, metavar="SHARE", help=sample_help)
    _add_arm_options(parser)
    add_order_options(parser)
    _add_part_options(parser)
    _add_design_options(parser)


def add_scheduler_option(parser: ArgumentParser, work: str) -> None:
    # Without a default, so that it holds on either side of the command's name.
    meaning = f"{work} on this Dask cluster, such as tcp://HOST:8786"
    parser.add_argument("--scheduler", metavar="ADDRESS", default=SUPPRESS, help=meaning)


def _add_role_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("roles", "Those left out are guessed and shown.").add_argument
    add("--treatment", metavar="COL", help="the column that says who got what")
    add("--control", metavar="LABEL", help="the arm that the offers are compared with")
    add("--outcome", metavar="COL", help="the result to improve: yes/no, or a number")
    add("--id", metavar="COL", help="the customer's ID; '' for none")
    add("--sent", metavar="DATE|COL", help="the day of the send, or a column that holds it")
    for flag, meaning in [
        ("--features", "use only these columns, which were known before the send"),
        ("--exclude", "never use these columns as features"),
        ("--before-send", "known before the send: put back, and adjusted for if arms differ"),
        ("--after-send", "recorded after the send, so never used"),
        ("--own-scores", "your own scores or rules: kept, but not as features"),
    ]:
        add(flag, action="append", metavar="A,B", help=meaning)
    add("--better", choices=["higher", "lower"], help="which way the outcome is good")
    add("--control-got", choices=["nothing", "offer"], help="whether the control was contacted")
    add("--success", metavar="LABEL", help="the value of the outcome that counts as yes")
    add("--blank-outcome", choices=["zero", "drop"], help="what a blank outcome means")
    add("--unreadable-outcome", choices=["zero", "drop"], help="the same, for stray text")
    add("--blank-arm", choices=["keep", "drop"], help="whether rows with no arm are an arm")
    add("--repeats", choices=["merge", "keep"], help="what to do with an ID on several rows")


def _add_arm_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("arms", "Named as the file spells them.").add_argument
    add("--merge-arm", action="append", metavar="ARM=OTHER", help="count an arm as another one")
    add("--drop-arm", action="append", metavar="ARM", help="leave an arm's rows out")
    add("--rename-arm", action="append", metavar="ARM=NAME", help="its name in costs and lists")


def _add_part_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("several files or sheets").add_argument
    add("--arm", metavar="LABEL", help="the arm of the first file, when stacking")
    add("--stack", action="append", metavar="[ARM=]FILE", help="another arm's file")
    add("--stack-sheet", action="append", metavar="[ARM=]NAME", help="another arm's sheet")
    add("--features-file", metavar="FILE", help="a file of features to join on the ID")
    add("--features-sheet", metavar="NAME", help="a sheet of features to join on the ID")
    add("--join-on", metavar="COL", help="the column to join on (default: the ID)")


def _add_design_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how the arms were assigned").add_argument
    add("--propensity", metavar="COL", help="each row's chance of its arm, or of any offer")
    add("--strata", action="append", metavar="A,B", help="columns whose groups had their own split")
    add("--planned-split", action="append", metavar="ARM=SHARE", help="to check the actual split")


def source_and_roles(args: Namespace) -> tuple[Source, Roles]:
    path = str(args.file)
    stacked = [Part(name, None, arm) for arm, name in map(_labelled, args.stack or [])]
    stacked += [Part(path, name, arm) for arm, name in map(_labelled, args.stack_sheet or [])]
    features = None
    if args.features_file or args.features_sheet:
        features = Part(args.features_file or path, args.features_sheet)
    join_on = args.join_on or args.id or None
    source = Source(
        path, args.sheet, args.arm, tuple(stacked), features, join_on, sample=args.sample
    )
    roles = Roles(
        treatment=args.treatment,
        control=args.control,
        outcome=args.outcome,
        id=args.id,
        features=None if args.features is None else _names(args.features),
        exclude=_names(args.exclude),
        before_send=_names(args.before_send),
        scores=_names(args.own_scores),
        lower_is_better=args.better and args.better == "lower",
        control_is_untreated=args.control_got and args.control_got == "nothing",
        success=args.success,
        blank_outcome=args.blank_outcome,
        blank_arm=args.blank_arm,
        repeats=args.repeats,
        propensity=args.propensity,
        strata=_names(args.strata),
        planned_split=tuple(map(_share, args.planned_split or [])),
        sent=args.sent,
        orders=order_rules(args),
        after_send=_names(args.after_send),
        unreadable_outcome=args.unreadable_outcome,
        merged_arms=_pairs(args.merge_arm, "--merge-arm takes ARM=OTHER"),
        dropped_arms=tuple(args.drop_arm or ()),
        renamed_arms=_pairs(args.rename_arm, "--rename-arm takes ARM=NAME"),
    )
    return with_reading_options(source, args), roles


def _names(lists: list[str] | None) -> tuple[str, ...]:
    """A name that holds a comma goes in double quotes, as in a CSV file."""
    rows = csv.reader((" ".join(text.split()) for text in lists or []), skipinitialspace=True)
    return tuple(name.strip() for row in rows for name in row if name.strip())


def _labelled(text: str) -> tuple[str | None, str]:
    label, equals, rest = text.partition("=")
    return (label, rest) if equals else (None, text)


def _pairs(texts: list[str] | None, usage: str) -> tuple[tuple[str, str], ...]:
    pairs = []
    for text in texts or []:
        arm, _, other = text.rpartition("=")
        if not (arm.strip() and other.strip()):
            raise InputError(f'{usage}, not "{text}".')
        pairs.append((arm, other))
    return tuple(pairs)


def _share(text: str) -> tuple[str, float]:
    arm, _, share = text.rpartition("=")
    try:
        return arm, float(share.removesuffix("%"))
    except ValueError:
        raise InputError(
            f'--planned-split takes ARM=SHARE, like control=10, not "{text}".'
        ) from None
