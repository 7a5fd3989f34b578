"""`liftboard compare`"""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from uplift_core.cli.output import frame_as_table, print_json, remark, say
from uplift_core.errors import InputError


def add_to(commands: Any) -> None:
    parser = commands.add_parser("compare", help="compare a project's models on unseen rows")
    parser.add_argument("project", metavar="PROJECT", help="a folder made by `liftboard train`")
    parser.add_argument("--offer", metavar="ARM", help="default: each offer in turn")
    parser.add_argument(
        "--top", type=float, default=30, metavar="K", help="the top K%% of each list (default: 30)"
    )
    parser.add_argument("--bins", type=int, default=10, metavar="N", help="percentiles, in JSON")
    parser.add_argument("--json", action="store_true", help="print it all, with curves, as JSON")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.report.sample_notice import sample_notice
    from uplift_core.store.choices import read_economics
    from uplift_core.store.project import Project
    from uplift_core.store.runs import require_run
    from uplift_core.workflow.compare import compare

    if not 0 < args.top <= 100:
        raise InputError("--top takes a percentage above 0 and at most 100, such as 30.")
    if not 1 <= args.bins <= 1000:
        raise InputError("--bins takes a number from 1 to 1000.")
    project = Project.open(args.project)
    trained, economics, top = require_run(project), read_economics(project), args.top / 100
    offers = trained.study.eval_rows.offers if args.offer is None else [args.offer]
    remark(sample_notice(trained.study, economics))
    # One at a time, since each holds its rankings of every row.
    comparisons = (compare(project, offer, trained, economics) for offer in offers)
    if args.json:
        by_offer = [compared.to_json(top, args.bins) for compared in comparisons]
        forests = {name: asdict(forest) for name, forest in trained.study.forests.items()}
        print_json({"offers": by_offer, "forests": forests})
        return
    for compared in comparisons:
        say(*compared.paragraphs(frame_as_table, top))
