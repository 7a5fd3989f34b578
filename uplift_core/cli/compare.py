"""`liftboard compare`"""

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from uplift_core.cli.output import frame_as_table, print_json, remark, say
from uplift_core.errors import InputError

if TYPE_CHECKING:
    from uplift_core.study.comparison import Comparison


def add_to(commands: Any) -> None:
    parser = commands.add_parser("compare", help="compare a project's models on held-out rows")
    parser.add_argument("project", metavar="PROJECT", help="a folder made by `liftboard train`")
    parser.add_argument("--offer", metavar="ARM", help="default: each offer in turn")
    parser.add_argument(
        "--top", type=float, default=30, metavar="K", help="the top K%% of each list (default: 30)"
    )
    parser.add_argument("--bins", type=int, default=10, metavar="N", help="percentiles, in JSON")
    parser.add_argument("--json", action="store_true", help="print it all, with curves, as JSON")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.reading.names import require
    from uplift_core.report.comparison import comparison_json
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.store.choices import read_economics
    from uplift_core.store.project import Project
    from uplift_core.store.runs import require_run
    from uplift_core.study.comparison import Comparison

    if not 0 < args.top <= 100:
        raise InputError("--top takes a percentage above 0 and at most 100, such as 30.")
    if not 1 <= args.bins <= 1000:
        raise InputError("--bins takes a number from 1 to 1000.")
    project = Project.open(args.project)
    study = require_run(project).study
    offers = study.eval_rows.offers
    chosen = offers if args.offer is None else [require(args.offer, offers, "offer")]
    if not any(spec.entry.has_curve for spec in study.plan.models):
        raise InputError("None of this project's models ranks customers. Train one that does.")
    economics = read_economics(project)
    remark(sample_notice(study, economics))
    outdated, top = study.outdated_models(economics), args.top / 100
    comparisons = (
        Comparison(study, arm) for arm, offer in enumerate(offers, start=1) if offer in chosen
    )
    if args.json:
        by_offer = [comparison_json(each, outdated, top, args.bins) for each in comparisons]
        forests = {name: asdict(forest) for name, forest in study.forests.items()}
        print_json({"offers": by_offer, "forests": forests})
        return
    for comparison in comparisons:
        say(*_describe(comparison, outdated, top))


def _describe(comparison: "Comparison", outdated: list[str], top: float) -> list[str]:
    from uplift_core.metrics.curves import NO_CLEAR_EFFECT
    from uplift_core.report import comparison as report
    from uplift_core.report import formats
    from uplift_core.report.comparison import top_rows, uplift_writer
    from uplift_core.report.comparison_figures import CURVE_TITLES
    from uplift_core.report.tables import as_text

    standings = as_text(report.standing_rows(comparison, outdated), formats.number_estimate)
    at_top = as_text(top_rows(comparison, top, outdated), uplift_writer(comparison.study.eval_rows))
    return [
        f"{report.comparison_headline(comparison)} {report.comparison_explanation(comparison)}",
        frame_as_table(standings),
        *(
            f"{title} curve\n{frame_as_table(report.auuc_text(comparison, curve))}"
            for curve, title in CURVE_TITLES.items()
        ),
        "" if comparison.can_normalise else NO_CLEAR_EFFECT,
        f"Observed in the top {100 * top:g}%\n{frame_as_table(at_top)}",
    ]
