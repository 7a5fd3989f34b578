"""The flags that say how to read a file and what its columns are for."""

import csv
from argparse import SUPPRESS, ArgumentParser, Namespace

from uplift_core.cli.money_options import share
from uplift_core.cli.order_options import add_order_options, order_rules
from uplift_core.cli.reading_options import add_reading_options, with_reading_options
from uplift_core.cli.reading_options import reading_source as reading_source
from uplift_core.data.roles import Roles
from uplift_core.errors import InputError
from uplift_core.reading.source import Part, Source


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
        ("--after-send", "recorded after the send: never used, and never adjusted for"),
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
