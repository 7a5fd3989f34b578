"""`liftboard measure`"""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uplift_core.campaign.request import OutcomeOptions, Outcomes
from uplift_core.cli.data_options import (
    add_order_options,
    add_reading_options,
    order_rules,
    reading_source,
)
from uplift_core.cli.output import frame_as_table, print_json, say, warn
from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.store.campaigns import Campaign
    from uplift_core.workflow.measure import Measurement


def add_to(commands: Any) -> None:
    parser = commands.add_parser("measure", help="measure what a campaign earned")
    add = parser.add_argument
    add("project", metavar="PROJECT", help="the project that made the list")
    add("outcomes", metavar="OUTCOMES", help="what customers did since; it may hold buyers only")
    add("--campaign", required=True, metavar="NAME", help="as `liftboard score` named it")
    add("--outcome", metavar="COL", help="if not named as in the test; '' if each row is a yes")
    add("--id", metavar="COL", help="the customer's ID, if not named as in the list")
    add("--order-value", metavar="COL", help="an order's value, if not named as in the test")
    add("--order-date", metavar="COL", help="the day of the order; '' for none")
    add("--sent", metavar="DATE", help="the day of the send (default: the campaign's)")
    add("--window", metavar="DAYS", help="how long orders count, such as 14d; it is remembered")
    add("--scale", metavar="X", help="multiply the amounts, by 0.01 if they are in cents")
    add("--as-is", action="store_true", help="measure the file even if it is unlike the test")
    add("--next-test", type=Path, metavar="FILE.parquet", help="write the random slice as a test")
    add("--json", action="store_true", help="print the result as JSON")
    add_order_options(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.store.campaigns import open_campaign
    from uplift_core.store.project import Project
    from uplift_core.workflow.measure import measure

    if args.next_test and args.next_test.suffix.lower() != ".parquet":
        raise InputError("--next-test writes a Parquet file. Give a name that ends in .parquet.")
    project = Project.open(args.project)
    if args.json and (problem := open_campaign(project, args.campaign).record.why_unmeasurable):
        raise InputError(problem)
    measured = measure(project, args.campaign, _outcomes(args), args.next_test)
    if (result := measured.result) is None:
        say(f"Wrote {args.next_test}. The campaign held nobody out, so it is not measured.")
        return
    warn(*result.warnings)
    if args.json:
        print_json(measured.to_json())
    else:
        wrote = f"Wrote {args.next_test}." if args.next_test else ""
        say(*_describe(measured.campaign, result), wrote)


def _outcomes(args: Namespace) -> Outcomes:
    from uplift_core.workflow.measure import with_typed

    options = OutcomeOptions(args.order_value, args.order_date, order_rules(args), as_is=args.as_is)
    options = with_typed(options, args.scale, args.sent, args.window)
    return Outcomes(reading_source(args.outcomes, args), args.outcome, args.id, options)


def _describe(campaign: "Campaign", result: "Measurement") -> list[str]:
    from uplift_core.report import campaign_text as text

    record = campaign.record
    return [
        text.result_headline(record, result),
        text.result_explanation(record, result, campaign.test),
        frame_as_table(text.measured_table(record, result).text),
        "\n".join([text.matching_sentence(result), *result.notes]),
    ]
