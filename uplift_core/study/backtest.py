"""Train on the past, judge on the next period, and roll forward."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.data.calendars import as_date
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.metrics.estimate import Estimate
from uplift_core.models.sample import balancing_weights
from uplift_core.outcome import is_yes_no
from uplift_core.parallel import Progress
from uplift_core.splits import NEVER_JUDGED
from uplift_core.study.cross_fitting import CrossFitter
from uplift_core.study.decision import Decision, PolicyResult
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.plan import EVERYONE, Plan
from uplift_core.study.study import Study

PERIODS, MOST_PERIODS = 5, 24
FEWEST_ROWS_OF_AN_ARM = 20
UNDATED = -1


@dataclass(frozen=True)
class Period:
    """`problem` says why it could not be judged, and is empty if it could."""

    first_day: date
    last_day: date
    rows: int
    past_rows: int
    problem: str = ""


def cut_periods(days: Floats, periods: int) -> Ints:
    """Each row's period from 0, or UNDATED. They are of about equal size and never split a day."""
    if not 2 <= periods <= MOST_PERIODS:
        raise InputError(f"A backtest takes 2 to {MOST_PERIODS} periods, not {periods}.")
    is_dated = np.isfinite(days)
    _, day, rows = np.unique(np.floor(days[is_dated]), return_inverse=True, return_counts=True)
    if len(rows) < 2:
        raise InputError("A backtest needs rows from at least two days. Choose another column.")
    middle_of_day = (rows.cumsum() - rows / 2) / rows.sum()
    period_of_day = np.arange(len(rows)) if len(rows) <= periods else middle_of_day * periods
    period = np.full(len(days), UNDATED)
    period[is_dated] = np.unique(period_of_day.astype(int), return_inverse=True)[1][day]
    return period


def roll_forward(
    test: Experiment,
    date_column: str,
    periods: int,
    plan: Plan,
    economics: Economics,
    progress: Progress = lambda fraction, text: None,
) -> Iterator[tuple[Period, Study | None]]:
    """Each period but the first, scored by models that saw only the periods before it."""
    days = test.column(date_column).to_numpy(float)
    period = cut_periods(days, periods)
    test = _with_chances_by_period(_without_feature(test, date_column), period)
    plan, last = replace(plan, split="holdout"), int(period.max())
    for number in range(1, last + 1):
        is_past, is_now = (period != UNDATED) & (period < number), period == number
        first_day, last_day = (as_date(int(end(days[is_now]))) for end in (np.min, np.max))
        about = Period(first_day, last_day, int(is_now.sum()), int(is_past.sum()))

        def report(fraction: float, text: str, number: int = number) -> None:
            progress((number - 1 + fraction) / last, f"Period {number + 1} of {last + 1}: {text}")

        try:
            _require_enough(test, np.flatnonzero(is_now), "in this period")
            _require_enough(test, np.flatnonzero(is_past), "before this period")
            rows = np.flatnonzero(is_past | is_now)
            fold = np.where(is_now[rows], 0, NEVER_JUDGED).astype(np.int8)
            cross_fitter = CrossFitter(test.take(rows), fold, plan, economics, progress=report)
            # The fixed cost is shared among as many customers as it is outside the backtest.
            study = replace(cross_fitter.train(refit=False), test_rows=len(test))
        except InputError as error:
            yield replace(about, problem=str(error)), None
        else:
            yield about, study


def period_results(study: Study, economics: Economics) -> dict[str, PolicyResult]:
    """The models and each offer to everyone: the policies not chosen on the period itself."""
    decision = Decision(DRScores(study, economics))
    return {
        name: decision.result(policy)
        for name, policy in decision.policies.items()
        if policy.model or name.startswith(EVERYONE)
    }


def pooled(estimates: Sequence[Estimate], rows: Sequence[int]) -> Estimate:
    """The mean over the periods' customers. Their errors are independent, so add in squares."""
    weight = np.array(rows) / sum(rows)
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    below, above = (float(np.linalg.norm(weight * (end - value))) for end in (low, high))
    mean = float(weight @ value)
    return Estimate(mean, mean - below, mean + above)


def _without_feature(test: Experiment, name: str) -> Experiment:
    """Every date that a model is judged on lies beyond those that it learned from."""
    if name not in test.features:
        return test
    if test.features.shape[1] == 1:
        raise InputError(f"{name!r} is the only feature, so a backtest has nothing to learn from.")
    extras = test.extras.assign(**{name: test.features[name]})
    return replace(test, features=test.features.drop(columns=name), extras=extras)


def _with_chances_by_period(test: Experiment, period: Ints) -> Experiment:
    """In a plain test an arm's chance is its share, and that may have changed over time."""
    if balancing_weights(test.arm, test.propensity) is not None:
        return test
    propensity = np.array(test.propensity)
    for number in range(period.max() + 1):
        propensity[period == number] = share_of_own_arm(test.arm[period == number])
    return replace(test, propensity=propensity)


def _require_enough(test: Experiment, rows: Ints, when: str) -> None:
    counts = np.bincount(test.arm[rows], minlength=len(test.arm_names))
    if counts.min() < FEWEST_ROWS_OF_AN_ARM:
        arm, few = test.arm_names[counts.argmin()], counts.min()
        raise InputError(f"{f'Only {few} customers' if few else 'Nobody'} got “{arm}” {when}.")
    outcome = test.y[rows]
    if outcome.min() == outcome.max() or is_yes_no(outcome) != test.outcome.is_yes_no:
        raise InputError(f"The outcome hardly varies {when}.")


@dataclass(frozen=True, eq=False)
class BacktestResults:
    """Per customer. `results` has each period's policies by name, or None if it was not judged."""

    periods: Sequence[Period]
    results: Sequence[dict[str, PolicyResult] | None]

    @property
    def judged_periods(self) -> list[tuple[Period, dict[str, PolicyResult]]]:
        pairs = zip(self.periods, self.results, strict=True)
        return [(period, results) for period, results in pairs if results]

    @property
    def policies(self) -> dict[str, PolicyResult]:
        """As in the first period that was judged: for their names, titles and marks."""
        return self.judged_periods[0][1] if self.judged_periods else {}

    def profits(self, policy: str) -> list[Estimate]:
        return [results[policy].profit for _, results in self.judged_periods]

    def overall(self, policy: str) -> Estimate:
        return pooled(self.profits(policy), [period.rows for period, _ in self.judged_periods])
