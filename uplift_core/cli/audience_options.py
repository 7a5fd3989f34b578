"""The flags of `score` that answer its questions about an audience."""

from argparse import ArgumentParser, Namespace

from uplift_core.campaign.answers import AudienceAnswers
from uplift_core.errors import InputError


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
