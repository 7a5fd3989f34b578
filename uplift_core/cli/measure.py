"""`liftboard measure`"""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uplift_core.cli.data_options import add_reading_options, reading_source
from uplift_core.cli.output import frame_as_table, print_json, say, warn
from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.campaign.measurement import Measurement
    from uplift_core.project.campaigns import Campaign


def add_to(commands: Any) -> None:
    parser = commands.add_parser("measure", help="measure what a campaign earned")
    add = parser.add_argument
    add("project", metavar="PROJECT", help="the project that made the list")
    add("outcomes", metavar="OUTCOMES", help="what customers did since; it may hold buyers only")
    add("--campaign", required=True, metavar="NAME", help="as `liftboard score` named it")
    add("--outcome", required=True, metavar="COL", help="the column; '' if each row is a yes")
    add("--id", metavar="COL", help="the customer's ID, if not named as in the list")
    add("--next-test", type=Path, metavar="FILE.parquet", help="write the random slice as a test")
    add("--json", action="store_true", help="print the result as JSON")
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.campaign.outcomes import Outcomes
    from uplift_core.cli.destinations import Destinations
    from uplift_core.project.campaigns import open_campaign
    from uplift_core.project.measuring import measure_campaign, next_test
    from uplift_core.project.store import Project

    if args.next_test and args.next_test.suffix.lower() != ".parquet":
        raise InputError("--next-test writes a Parquet file. Give a name that ends in .parquet.")
    project = Project.open(args.project)
    campaign = open_campaign(project, args.campaign)
    outcomes = Outcomes(reading_source(args.outcomes, args), args.outcome, args.id)
    if args.next_test:
        test_name = campaign.run.dataset.file_name
        destinations = Destinations(project.path, [Path(args.outcomes)], test_name)
        with project.scratch.folder() as scratch:
            next_test(project, campaign, outcomes).table.to_parquet(scratch / "test", index=False)
            destinations.write({args.next_test: scratch / "test"})
        if not campaign.record.can_be_measured and not args.json:
            say(f"Wrote {args.next_test}. The campaign held nobody out, so it is not measured.")
            return
    result = measure_campaign(project, campaign, outcomes)
    warn(*result.warnings)
    if args.json:
        print_json(_as_json(campaign, result))
    else:
        say(*_describe(campaign, result), f"Wrote {args.next_test}." if args.next_test else "")


def _as_json(campaign: "Campaign", result: "Measurement") -> dict[str, Any]:
    forecast = campaign.record.forecast
    return {
        "campaign": campaign.record.name,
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
    from uplift_core.report import result_text as text

    record = campaign.record
    return [
        text.result_headline(record, result),
        text.result_explanation(record, result, campaign.test),
        frame_as_table(text.result_table(record, result)),
        "\n".join([text.matching_sentence(result), *result.notes]),
    ]
