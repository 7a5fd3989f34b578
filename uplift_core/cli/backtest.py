"""`liftboard backtest`"""

from argparse import Namespace
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from uplift_core.cli.output import Progress, frame_as_table, print_json, remark, say

if TYPE_CHECKING:
    from uplift_core.study.backtest import BacktestResults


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
    from uplift_core.jobs.queue import exclusive
    from uplift_core.jobs.worker import run_task
    from uplift_core.report import backtest as report
    from uplift_core.report.formats import money_estimate
    from uplift_core.report.tables import as_text
    from uplift_core.store.choices import read_economics
    from uplift_core.store.project import Project
    from uplift_core.store.runs import require_run
    from uplift_core.study.backtest import PERIODS
    from uplift_core.workflow.backtest import BACKTEST, current_backtest

    project = Project.open(args.project)
    with exclusive(project):
        trained, economics = require_run(project), read_economics(project)
        arguments = {
            "date_column": args.date,
            "periods": PERIODS if args.periods is None else args.periods,
        }
        run_task(project, BACKTEST, arguments, Progress())
        backtest = current_backtest(project, trained)
        assert backtest is not None
        record, results = backtest.record, backtest.results(economics)
    rows, whole = trained.dataset.summary.rows, trained.dataset.whole
    if whole and rows < whole.rows:
        remark(
            f"Trained on a cluster. The backtest uses a random {rows:,} of the {whole.rows:,} rows."
        )
    lead, currency = record.plan.lead.name, economics.currency
    summary = report.backtest_summary(results, trained.study, lead, economics, record.date_column)
    if args.json:
        about = {"date": record.date_column, "undated_rows": record.undated_rows, "text": summary}
        about["better"] = trained.dataset.summary.outcome.better
        print_json(about | _results_json(results))
        return
    table = as_text(report.backtest_rows(results), partial(money_estimate, currency=currency))
    say(summary, frame_as_table(table), *report.backtest_notes(results, record.undated_rows))


def _results_json(backtest: "BacktestResults") -> dict[str, Any]:
    periods = [
        {
            "first_day": period.first_day.isoformat(),
            "last_day": period.last_day.isoformat(),
            "rows": period.rows,
            "past_rows": period.past_rows,
            "problem": period.problem or None,
            "profit": {name: asdict(result.profit) for name, result in (results or {}).items()},
        }
        for period, results in zip(backtest.periods, backtest.results, strict=True)
    ]
    overall = {name: asdict(backtest.overall(name)) for name in backtest.policies}
    return {"periods": periods, "profit": overall}
