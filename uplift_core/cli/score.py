"""`liftboard score`"""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uplift_core.campaign.request import Delivery, Layout, ListRequest
from uplift_core.cli.data_options import (
    add_reading_options,
    add_scheduler_option,
    given_encoding,
    reading_source,
)
from uplift_core.cli.list_options import (
    add_audience_options,
    add_limit_options,
    audience_answers,
    pairs,
    with_limit_options,
)
from uplift_core.cli.money_options import share
from uplift_core.cli.output import Progress, as_table, frame_as_table, print_json, remark, say, warn
from uplift_core.reading.notes import quoted
from uplift_core.reading.source import Source

if TYPE_CHECKING:
    from uplift_core.store.campaigns import Campaign


def add_to(commands: Any) -> None:
    parser = commands.add_parser("score", help="write the list of customers to contact")
    add = parser.add_argument
    add("project", metavar="PROJECT", help="a trained project's folder")
    add("audience", nargs="?", metavar="AUDIENCE", help="default: the test's own customers")
    add("--out", required=True, type=Path, metavar="LIST.csv", help="or .xlsx or .parquet")
    add("--campaign", metavar="NAME", help="the name to keep it under (default: a new one)")
    add("--sent", metavar="DATE", help="the day that the list is for")
    add("--json", action="store_true", help="print the result as JSON")

    add = parser.add_argument_group("who gets what").add_argument
    add("--policy", metavar="NAME", help="default: the verdict's")
    add("--suppress", action="append", metavar="FILE", help="opt-outs, which are then remembered")
    add(
        "--suppress-column",
        action="append",
        metavar="[FILE=]COL",
        help="their column of IDs; SHEET!COL for one sheet, and SHEET! to pass a sheet over",
    )
    add("--forget", action="append", metavar="FILE", help="remove a remembered opt-out list")
    add("--allow-no-match", action="store_true", help="even if a new opt-out list matches nobody")
    add("--skip-odd-ids", action="store_true", help="opt-outs of another form are no customers")
    add("--holdout", type=share, default=0.0, metavar="SHARE", help="of the targeted, not sent")
    add("--random", type=share, default=0.0, metavar="SHARE", help="given any arm at random")
    add("--seed", type=int, metavar="N", help="of those two draws (default: a fresh one)")
    add("--id", metavar="COL", help="the audience's ID, if not named as in the test; '' for none")

    add_limit_options(parser)
    add_audience_options(parser)

    files = parser.add_argument_group("files")
    content = files.add_mutually_exclusive_group().add_argument
    content(
        "--everyone", action="store_true", help="add those left alone, under the control's label"
    )
    content("--ids-only", action="store_true", help="write the first column only")
    add = files.add_argument
    add("--per-offer", action="store_true", help="write a file for each offer")
    add("--max-rows", type=int, metavar="N", help="start a new file after this many customers")
    add("--header", action="append", metavar="OLD=NEW", help="rename a column")
    add("--ledger", type=Path, metavar="FILE.csv", help="also write who was assigned what")
    add("--report", type=Path, metavar="FILE.html", help="also write the report for finance")
    add_reading_options(parser)
    add_scheduler_option(parser, "score a folder of Parquet files")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.server.data_files import data_file
    from uplift_core.store.choices import read_targeting
    from uplift_core.store.project import Project
    from uplift_core.workflow.send import SendRequest, send

    project, progress = Project.open(args.project), Progress()
    saved, delivery = read_targeting(project), _delivery(args)
    request = SendRequest(_request(args), with_limit_options(saved, args), delivery, args.scheduler)
    sent = send(project, request, progress, data_file)
    progress(1.0, "Done")
    campaign, files, warnings = sent.campaign, list(map(str, sent.files)), list(sent.warnings)
    if args.policy is None and saved.policy not in (None, campaign.record.policy):
        warnings.append(
            "This list follows the verdict. For the policy that is chosen on the Policy page, add "
            f"--policy {shlex.quote(str(saved.policy))}."
        )
    warn(*warnings)
    remark(sample_notice(campaign.run.study, campaign.record.economics))
    if args.json:
        extra = {"files": files, "defused": sent.defused, "warnings": warnings}
        print_json(campaign.record.to_json(with_control=args.everyone) | extra)
    else:
        say(*_describe(campaign), f"Wrote {', '.join(files)}.")


def _request(args: Namespace) -> ListRequest:
    return ListRequest(
        audience=None if args.audience is None else reading_source(args.audience, args),
        id_column=args.id,
        suppress=tuple(
            Source(path, encoding=given_encoding(path, args)) for path in args.suppress or []
        ),
        suppress_columns=tuple(args.suppress_column or []),
        forget=tuple(Path(path).name for path in args.forget or []),
        skip_odd_ids=args.skip_odd_ids,
        answers=audience_answers(args),
        allow_no_match=args.allow_no_match,
        holdout=args.holdout,
        random_share=args.random,
        seed=args.seed,
        name=args.campaign,
        sent=args.sent,
    )


def _delivery(args: Namespace) -> Delivery:
    layout = Layout(
        content="everyone" if args.everyone else "ids" if args.ids_only else "list",
        per_offer=args.per_offer,
        max_rows=args.max_rows,
        headers=pairs(args.header, "--header takes OLD=NEW"),
    )
    return Delivery(args.out, layout, args.ledger, args.report)


def _describe(campaign: "Campaign") -> list[str]:
    from uplift_core.report import campaign_text as text
    from uplift_core.report.key_figures import forecast_figures
    from uplift_core.report.outcome_words import OutcomeWords

    record = campaign.record
    figures = [[f.label, f.value, f.detail] for f in forecast_figures(record, campaign.test)]
    forecast = as_table(["Forecast", "", "95% range"], figures)
    opt_outs = ", ".join(f"{quoted(o.name)} ({o.matched:,} matched)" for o in record.opt_outs)
    in_force = [
        f"Limits: {text.limits_in_words(record.targeting, record.economics.currency)}.",
        f"Opt-outs: {opt_outs or 'none'}.",
    ]
    if record.holdout or record.random_share:
        in_force.append(f"To repeat the random draw, add --seed {record.seed}.")
    return [
        f"{text.decision_sentence(record)} Policy: {record.policy_title}.",
        "\n".join(in_force),
        forecast if record.contacted else text.why_empty(record),
        OutcomeWords.of(campaign.test).direction,
        text.budget_sentence(record),
        frame_as_table(text.fates_table(record).text),
        "\n".join(record.notes),
        f"Kept as the campaign {record.name}.",
    ]
