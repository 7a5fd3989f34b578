"""A project's last backtest. Each period's out-of-sample predictions are kept, so costs may change.

backtest.json   what was run, and its periods
period-N/       a run without fitted models, for each period that was judged
"""

from dataclasses import dataclass, replace
from typing import Any

from uplift_core.data import send_day
from uplift_core.data.calendars import BIRTH_WORDS, FUTURE_WORDS, PAST_WORDS
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.jobs.queue import exclusive
from uplift_core.jobs.worker import run_task
from uplift_core.parallel import Progress
from uplift_core.reading.names import require, says
from uplift_core.reading.notes import listed
from uplift_core.report.backtest import Backtested
from uplift_core.store.choices import read_economics
from uplift_core.store.project import Generation, Project
from uplift_core.store.runs import Run, require_run, write_study
from uplift_core.study.backtest import (
    MOST_PERIODS,
    PERIODS,
    BacktestResults,
    Period,
    period_results,
    roll_forward,
)
from uplift_core.study.plan import Plan
from uplift_core.study.realised import check_economics

BACKTEST = "backtest"
PERIOD_CHOICES = range(2, MOST_PERIODS + 1)
USUAL_PERIODS = PERIODS


@dataclass(frozen=True)
class BacktestRecord:
    """`periods` leaves out the first, which is only trained on."""

    date_column: str
    periods_asked: int
    fingerprint: str
    plan: Plan
    periods: tuple[Period, ...]
    undated_rows: int


@dataclass(frozen=True)
class Backtest:
    folder: Generation
    record: BacktestRecord

    def results(self, economics: Economics) -> BacktestResults:
        results = [
            None if period.problem else period_results(self._run(number).study, economics)
            for number, period in enumerate(self.record.periods)
        ]
        return BacktestResults(self.record.periods, results)

    def at(self, run: Run, economics: Economics) -> Backtested:
        record, results = self.record, self.results(economics)
        study = replace(run.study, plan=record.plan)
        return Backtested(results, study, economics, record.date_column, record.undated_rows)

    def _run(self, number: int) -> Run:
        return Run(_period_folder(self.folder, number))


def backtest(
    project: Project,
    date_column: str | None = None,
    periods: int | None = None,
    progress: Progress = lambda fraction, text: None,
) -> Backtested:
    """Run one at the project's costs, and keep it in place of the last."""
    arguments = {"date_column": date_column, "periods": PERIODS if periods is None else periods}
    with exclusive(project):
        run, economics = require_run(project), read_economics(project)
        run_task(project, BACKTEST, arguments, progress)
        stored = current_backtest(project, run)
        assert stored is not None
        return stored.at(run, economics)


def current_backtest(project: Project, run: Run) -> Backtest | None:
    """None if there is none of the run's data."""
    folder = project.current(BACKTEST)
    if folder is None:
        return None
    record = folder.read(BACKTEST, BacktestRecord)
    return Backtest(folder, record) if record.fingerprint == run.dataset.fingerprint else None


def date_columns(run: Run) -> list[str]:
    """The likeliest to be the day of the send comes first."""
    test = run.study.eval_rows
    dates = send_day.date_columns(run.study.readings, (*test.extras, *test.features))
    given = run.dataset.summary.roles.sent
    return sorted(dates, key=lambda name: (name != given, not send_day.is_send_name(name)))


def default_date_column(run: Run) -> str | None:
    """None where several could be the day of the send, or the only date is plainly another."""
    dates = date_columns(run)
    named = [name for name in dates if send_day.is_send_name(name)]
    is_alone = len(dates) == 1 and not says(dates[0], PAST_WORDS | FUTURE_WORDS | BIRTH_WORDS)
    is_clear = is_alone or len(named) == 1 or run.dataset.summary.roles.sent in dates
    return dates[0] if is_clear else None


def backtest_task(
    project: Project, arguments: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    """The last run's models and data, at the stored costs. Takes `date_column` and `periods`."""
    run, economics = require_run(project), read_economics(project)
    date_column, asked = _date_column(run, arguments["date_column"]), arguments["periods"]
    test, plan = run.experiment(), run.study.plan
    check_economics(test, economics)
    with project.new_generation(BACKTEST) as draft:
        periods: list[Period] = []
        for period, study in roll_forward(test, date_column, asked, plan, economics, progress):
            if study is not None:
                folder = _period_folder(draft, len(periods))
                folder.link_from(run.folder, "dataset.json")
                write_study(folder, study)
            periods.append(period)
        if all(period.problem for period in periods):
            raise InputError(
                f"No period could be judged. In the last: {periods[-1].problem} "
                "Try fewer periods or another date."
            )
        progress(1.0, "Saving")
        undated = int(test.column(date_column).isna().sum())
        fingerprint = run.dataset.fingerprint
        draft.write(
            BACKTEST, BacktestRecord(date_column, asked, fingerprint, plan, tuple(periods), undated)
        )
    return {"backtest": draft.id}


def _date_column(run: Run, named: str | None) -> str:
    dates = date_columns(run)
    if not dates:
        raise InputError("This test has no date column. A backtest needs the day of each send.")
    named = default_date_column(run) if named is None else named
    if named is None:
        raise InputError(f"Name the day of the send with --date: {listed(dates)}.")
    return require(named, dates, "date column")


def _period_folder(backtest: Generation, number: int) -> Generation:
    return Generation(backtest.file(f"period-{number}"), f"{backtest.id}-{number}")
