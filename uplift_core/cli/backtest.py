"""`liftboard backtest`"""

from argparse import Namespace
from typing import Any

from uplift_core.cli.output import Progress, frame_as_table, print_json, remark, say


def add_to(commands: Any) -> None:
    parser = commands.add_parser("backtest", help="train on the past and judge on what followed")
    parser.add_argument("project", metavar="PROJECT", help="a folder made by `liftboard train`")
    parser.add_argument("--date", metavar="COL", help="the day of the send (default: the test's)")
    parser.add_argument(
        "--periods", type=int, metavar="N", help="the first is only trained on (default: 5)"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from uplift_core.store.project import Project
    from uplift_core.store.runs import require_run
    from uplift_core.workflow.backtest import backtest

    project = Project.open(args.project)
    result = backtest(project, args.date, args.periods, Progress())
    dataset = require_run(project).dataset
    rows, whole = dataset.summary.rows, dataset.whole
    if whole and rows < whole.rows:
        remark(
            f"Trained on a cluster. The backtest uses a random {rows:,} of the {whole.rows:,} rows."
        )
    if args.json:
        print_json(result.to_json())
    else:
        say(result.text, frame_as_table(result.table.text), *result.notes)
