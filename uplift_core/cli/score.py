"""`liftboard score`"""

import shlex
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uplift_core.campaign.request import Layout, ListRequest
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
from uplift_core.cli.output import Progress, as_table, print_json, remark, say, warn
from uplift_core.errors import InputError
from uplift_core.reading.notes import quoted
from uplift_core.reading.source import Source

if TYPE_CHECKING:
    from uplift_core.report.exports import Export
    from uplift_core.store.campaigns import Campaign
    from uplift_core.store.project import Project
    from uplift_core.workflow.send import Machine

OPT_OUT_KEYS = ("name", "columns", "entries", "matched", "matched_loosely", "skipped")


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
    from uplift_core.workflow.send import HERE

    if args.scheduler is None:
        _score(args, HERE)
    else:
        _score_on_cluster(args)


def _score_on_cluster(args: Namespace) -> None:
    from uplift_core.distributed.scoring import Cluster
    from uplift_core.distributed.workers import connect

    if args.audience is None:
        raise InputError("--scheduler needs an AUDIENCE: a folder of Parquet files.")
    with connect(args.scheduler) as workers:
        _score(args, Cluster(workers))


def _score(args: Namespace, machine: "Machine") -> None:
    from uplift_core.cli.destinations import Destinations, left_over
    from uplift_core.report.campaign_text import defused_note
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.store.campaigns import open_campaign
    from uplift_core.store.choices import read_targeting
    from uplift_core.store.project import Project
    from uplift_core.store.runs import require_run
    from uplift_core.workflow.send import new_campaign

    project, layout = Project.open(args.project), _layout(args)
    request, saved = _with_drafted_opt_outs(project, _request(args)), read_targeting(project)
    inputs = [Path(path) for path in (args.audience, *(args.suppress or [])) if path]
    destinations = Destinations(project.path, inputs, require_run(project).dataset.file_name)
    destinations.check([path for path in (args.out, args.ledger, args.report) if path])
    progress = Progress()
    targeting = with_limit_options(saved, args)
    with ExitStack() as staging:
        with (
            new_campaign(project, targeting, request, progress, machine) as draft,
            project.scratch.folder() as scratch,
        ):
            export = machine.export(draft.exporter(layout), scratch)
            files = _write_files(draft, export, args, scratch)
            destinations.check([path for path, _ in files])
            copies = staging.enter_context(destinations.staged(dict(files)))
            name = draft.record.name
        campaign, written = open_campaign(project, name), list(copies)
        _publish(campaign, copies)
    progress(1.0, "Done")
    warnings = [*campaign.record.warnings, *filter(None, [defused_note(export.defused)])]
    if stale := [path for path in left_over(args.out, written) if path not in inputs]:
        warnings.append(f"Not part of this list, so do not send: {', '.join(map(str, stale))}.")
    if args.policy is None and saved.policy not in (None, campaign.record.policy):
        warnings.append(
            "This list follows the verdict. For the policy that is chosen on the Policy page, add "
            f"--policy {shlex.quote(str(saved.policy))}."
        )
    warn(*warnings)
    remark(sample_notice(campaign.run.study, campaign.record.economics))
    if args.json:
        extra = {"files": list(map(str, written)), "defused": export.defused, "warnings": warnings}
        print_json(_as_json(campaign, layout) | extra)
    else:
        say(*_describe(campaign), f"Wrote {', '.join(map(str, written))}.")


def _publish(campaign: "Campaign", copies: dict[Path, Path]) -> None:
    """Only once the campaign is kept, since a list that is sent without one cannot be measured."""
    from uplift_core.store.campaigns import discard_campaign
    from uplift_core.store.disk import move_into_place

    try:
        for path, copy in copies.items():
            move_into_place(copy, path)
    finally:
        if all(copy.exists() for copy in copies.values()):
            discard_campaign(campaign)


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


def _with_drafted_opt_outs(project: "Project", request: ListRequest) -> ListRequest:
    """Those that were chosen on the Send page, but never read into the project, count too."""
    from uplift_core.server.data_files import data_file
    from uplift_core.store.campaign_drafts import read_send_draft
    from uplift_core.store.drafts import file_name
    from uplift_core.store.opt_out_lists import adopt_drafted, drop_drafted, remembered_lists

    for source in read_send_draft(project).suppress:
        name = Path(file_name(source.path)).name
        if name in request.forget:
            drop_drafted(project, source)
            if all(about.name != name for about in remembered_lists(project)):
                request = replace(request, forget=tuple(set(request.forget) - {name}))
            continue
        try:
            adopt_drafted(project, source, data_file)
        except InputError as error:
            raise InputError(
                f"The opt-out list {quoted(name)}, chosen on the Send page, cannot be read. "
                f"{error} Give it again with --forget {shlex.quote(name)} --suppress FILE."
            ) from None
    return request


def _layout(args: Namespace) -> Layout:
    return Layout(
        content="everyone" if args.everyone else "ids" if args.ids_only else "list",
        per_offer=args.per_offer,
        max_rows=args.max_rows,
        headers=pairs(args.header, "--header takes OLD=NEW"),
    ).as_file(args.out.suffix.lower())


def _write_files(
    campaign: "Campaign", export: "Export", args: Namespace, scratch: Path
) -> list[tuple[Path, Path]]:
    """Each file's destination and its draft."""
    from uplift_core.cli.destinations import with_ending

    files = [(with_ending(args.out, ending), path) for ending, path in export.files.items()]
    if args.ledger:
        (scratch / "ledger").mkdir()
        layout = Layout("ledger").as_file(args.ledger.suffix.lower())
        ledger = campaign.exporter(layout).write(scratch / "ledger")
        files += [(with_ending(args.ledger, ending), path) for ending, path in ledger.files.items()]
    if args.report:
        (scratch / "report").write_bytes(campaign.report())
        files.append((args.report, scratch / "report"))
    return files


def _as_json(campaign: "Campaign", layout: Layout) -> dict[str, Any]:
    from uplift_core.campaign.record import Status

    record, forecast = campaign.record, campaign.record.forecast
    offers = {name: offer.customers for name, offer in forecast.offers.items()}
    if layout.content == "everyone":
        offers[record.arm_names[0]] = record.count(Status.NOT_TARGETED)
    return {
        "campaign": record.name,
        "policy": record.policy,
        "rows": record.rows,
        "offers": offers,
        "held_out": record.count(Status.HELD_OUT),
        "suppressed": record.count(Status.SUPPRESSED),
        "opt_outs": [
            {name: getattr(each, name) for name in OPT_OUT_KEYS} for each in record.opt_outs
        ],
        "limits": {name: v for name, v in asdict(record.targeting).items() if name != "policy"},
        "seed": record.seed,
        "sent": _iso(record.sent),
        "dates_counted_from": _iso(record.examination.counted_from),
        "counts": record.counts,
        "spend": asdict(forecast.spend),
        "profit": asdict(forecast.profit),
        "extra_outcome": asdict(forecast.outcome),
        "chance_of_loss": forecast.chance_of_loss,
        "chance_over_budget": record.chance_over_budget,
        "drift": {each.column: each.distance for each in record.drift},
        "notes": list(record.notes),
    }


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _describe(campaign: "Campaign") -> list[str]:
    from uplift_core.report import campaign_text as text
    from uplift_core.report.key_figures import forecast_figures
    from uplift_core.report.outcome_words import OutcomeWords

    record = campaign.record
    figures = [[f.label, f.value, f.detail] for f in forecast_figures(record, campaign.test)]
    fates = [[fate, f"{rows:,}"] for fate, rows in text.fates(record).items()]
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
        as_table(["Audience", "Rows"], fates),
        "\n".join(record.notes),
        f"Kept as the campaign {record.name}.",
    ]
