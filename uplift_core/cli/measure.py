"""`liftboard measure`"""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uplift_core.cli.data_options import (
    add_order_options,
    add_reading_options,
    order_rules,
    reading_source,
)
from uplift_core.cli.output import frame_as_table, print_json, say, warn
from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.campaign.measurement import Measurement
    from uplift_core.campaign.outcomes import Outcomes
    from uplift_core.store.campaigns import Campaign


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
    from uplift_core.campaign.measurement import why_unmeasurable
    from uplift_core.campaign.record import RANDOM
    from uplift_core.cli.destinations import Destinations
    from uplift_core.store.campaigns import open_campaign
    from uplift_core.store.project import Project
    from uplift_core.workflow.measure import clear_outcomes_draft, examine_outcomes, keep_findings

    if args.next_test and args.next_test.suffix.lower() != ".parquet":
        raise InputError("--next-test writes a Parquet file. Give a name that ends in .parquet.")
    project = Project.open(args.project)
    campaign = open_campaign(project, args.campaign)
    if args.next_test and not campaign.record.count(*RANDOM):
        raise InputError(
            "This campaign has no random slice, so it cannot serve as a test. Give the next "
            "list one."
        )
    if (problem := why_unmeasurable(campaign.record)) and (args.json or not args.next_test):
        raise InputError(problem)
    findings = examine_outcomes(project, campaign, _outcomes(args))
    if args.next_test and findings.sequel:
        test_name = campaign.run.dataset.file_name
        destinations = Destinations(project.path, [Path(args.outcomes)], test_name)
        with project.scratch.folder() as scratch:
            findings.sequel.table.to_parquet(scratch / "test", index=False)
            destinations.write({args.next_test: scratch / "test"})
    with project.locked():
        clear_outcomes_draft(project, campaign)
        keep_findings(project, campaign, findings)
    if (result := findings.result) is None:
        say(f"Wrote {args.next_test}. The campaign held nobody out, so it is not measured.")
        return
    warn(*result.warnings)
    if args.json:
        print_json(_as_json(campaign, result))
    else:
        say(*_describe(campaign, result), f"Wrote {args.next_test}." if args.next_test else "")


def _outcomes(args: Namespace) -> "Outcomes":
    from uplift_core.campaign.outcomes import OutcomeOptions, Outcomes
    from uplift_core.campaign.window import read_window
    from uplift_core.data.send_day import read_day
    from uplift_core.reading.typed import typed_number

    options = OutcomeOptions(
        order_value=args.order_value,
        order_date=args.order_date,
        orders=order_rules(args),
        scale=None if args.scale is None else typed_number(args.scale),
        sent=None if args.sent is None else read_day(args.sent),
        window=None if args.window is None else read_window(args.window),
        as_is=args.as_is,
    )
    return Outcomes(reading_source(args.outcomes, args), args.outcome, args.id, options)


def _as_json(campaign: "Campaign", result: "Measurement") -> dict[str, Any]:
    forecast, options = campaign.record.forecast, result.reading and result.reading.options
    return {
        "campaign": campaign.record.name,
        "better": campaign.run.dataset.summary.outcome.better,
        "sent": options.sent.isoformat() if options and options.sent else None,
        "window": options.window if options else None,
        "profit": asdict(result.profit),
        "forecast": asdict(forecast.profit),
        "spend": result.spend,
        "extra_outcome": asdict(result.outcome),
        "offers": {
            name: asdict(offer) | {"forecast": asdict(forecast.offers[name].profit)}
            for name, offer in result.offers.items()
        },
        "matched": result.matching.matched,
        "matched_loosely": result.matching.matched_loosely,
        "unmatched": result.matching.unmatched,
        "warnings": list(result.warnings),
        "notes": list(result.notes),
    }


def _describe(campaign: "Campaign", result: "Measurement") -> list[str]:
    from uplift_core.report import campaign_text as text

    record = campaign.record
    return [
        text.result_headline(record, result),
        text.result_explanation(record, result, campaign.test),
        frame_as_table(text.result_table(record, result)),
        "\n".join([text.matching_sentence(result), *result.notes]),
    ]
