"""Scores an audience on the test's calendar and in its units, and asks where that is in doubt.

A doubt becomes a question only if it matters: a sample of the audience is scored both ways.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.audience import AudienceFile, audience_dates
from uplift_core.campaign.audience_questions import (
    column_question,
    day_questions,
    placement_words,
    ruling_words,
)
from uplift_core.campaign.odd_columns import Fault, find_fault
from uplift_core.campaign.request import (
    Alignment,
    AudienceAnswers,
    Ruling,
)
from uplift_core.campaign.scoring import Scored, Scoring
from uplift_core.data.audience import row_numbers
from uplift_core.data.calendars import (
    Calendar,
    Placement,
    as_date,
    day_number,
    in_order,
    moved,
)
from uplift_core.data.send_day import (
    SendDay,
    calendar_of,
    date_columns,
    read_day,
    with_moved_dates,
)
from uplift_core.metrics.policy_value import best_arm
from uplift_core.parallel import LOCAL, Executor
from uplift_core.randomness import random_stream
from uplift_core.reading.names import require
from uplift_core.reading.notes import with_code
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.study.policies import Advice, advise
from uplift_core.study.study import Study
from uplift_core.study.targeting import Targeting

MOST_TEST_ROWS = 50_000
# A doubt matters if this share of the list would change, at this share of its predicted profit;
# or if the same list's forecast would move by this share.
MANY_CHANGED, REAL_LOSS, OTHER_FORECAST = 0.05, 0.01, 0.25
# Where a limit cuts the list depends on the whole audience, so several cuts are tried.
SHARES_UNDER_A_LIMIT = (1.0, 0.5, 0.2)


def calendar_for(study: Study, test_sent: str | None) -> Calendar:
    sent = SendDay(read_day(test_sent), "given") if test_sent else study.sent
    return calendar_of(study.eval_rows.features, study.readings, sent)


def place_by_dates(calendar: Calendar, file: AudienceFile, executor: Executor = LOCAL) -> Placement:
    """Where the user gave no day. It reads the whole file, unless the test has no dates."""
    if not calendar.dates:
        return Placement(0, None)
    return calendar.place(audience_dates(file, list(calendar.dates), executor), None, _today())


def score_examined(
    scoring: Scoring,
    file: AudienceFile,
    score: Callable[[AudienceFile], Scored],
    executor: Executor,
    targeting: Targeting,
    sent: str | None,
    answers: AudienceAnswers,
) -> tuple[Scored, Alignment]:
    """Raises `Unanswered` with all its questions at once."""
    calendar = calendar_for(scoring.dr_scores.study, answers.test_sent)
    day = day_number(read_day(sent)) if sent and calendar.dates else None
    if day is None:
        placed = place_by_dates(calendar, file, executor)
    else:
        placed = Placement(0 if calendar.day is None else day - calendar.day, day)
    given = _given_factors(answers, scoring)
    scored = score(file := replace(file, gap=placed.gap, factors=given))
    trial = _Trial(scoring, scored, _is_limited(targeting))
    rulings, doubted = _settle(trial, given, answers.rulings)
    factors = {each.column: each.factor for each in rulings if each.factor != 1} | given
    if factors != given:
        scored = score(replace(file, factors=factors))
        trial = _Trial(scoring, scored, trial.is_limited)
    if day is not None:
        placed = calendar.place(trial.own_dates(placed.gap), day, _today())
    if questions := list(_questions(trial, calendar, placed, doubted)):
        raise Unanswered(*questions)
    notes = (placement_words(placed), *map(ruling_words, rulings))
    counted_from = None if placed.day is None else as_date(placed.day)
    return scored, Alignment(counted_from, placed.gap, rulings, tuple(filter(None, notes)))


def _today() -> int:
    return day_number(date.today())


def _given_factors(answers: AudienceAnswers, scoring: Scoring) -> dict[str, float]:
    readings = scoring.dr_scores.study.readings
    numbers = [each.column for each in readings if each.kind == "number"]
    scalable = [name for name in scoring.columns if name in numbers]
    return {
        require(name, scoring.columns) if factor == 1 else require(name, scalable, "number"): factor
        for name, factor in answers.factors
    }


@dataclass(frozen=True, eq=False)
class _Trial:
    """A sample of a scored audience, on which to try what else its columns might have held."""

    scoring: Scoring
    scored: Scored
    is_limited: bool

    @cached_property
    def sample(self) -> pd.DataFrame:
        assert self.scored.sample is not None
        return self.scored.sample.reset_index(drop=True)

    @cached_property
    def dates(self) -> list[str]:
        return date_columns(self.scoring.dr_scores.study.readings, self.sample)

    def own_dates(self, gap: int) -> dict[str, Floats]:
        """As the file had them, before they were moved back by `gap`."""
        return in_order({name: moved(self.sample[name].to_numpy(), gap) for name in self.dates})

    def in_test(self, name: str) -> pd.Series:
        column = self.scoring.dr_scores.study.eval_rows.column(name)
        return column.iloc[:: 1 + len(column) // MOST_TEST_ROWS]

    def fault(self, name: str, undone_factor: float = 1.0) -> Fault | None:
        notes = [note for note in self.scored.notes if note.column == name]
        unknown = sum(note.count for note in with_code(notes, "unknown_values"))
        column = self.sample[name] if undone_factor == 1 else self.sample[name] / undone_factor
        return find_fault(
            self.in_test(name), column, name in self.dates, unknown / self.scored.rows
        )

    def mended(self, names: Iterable[str]) -> pd.DataFrame:
        """The sample, with values drawn from the test in these columns."""
        columns = self.sample.copy(deep=False)
        for name in names:
            test = self.in_test(name)
            drawn = random_stream(f"values of {name}").integers(len(test), size=len(columns))
            columns[name] = test.array.take(drawn)
        return columns

    def depends_on(self, name: str, broken: list[str]) -> bool:
        """With the other columns mended, since one that sends everyone an offer hides the rest."""
        others = [each for each in broken if each != name]
        return self.matters(self.mended(others), self.mended(broken))

    def depends_on_gap(self, more_days: int, broken: list[str]) -> bool:
        columns = self.mended(broken)
        return self.matters(columns, with_moved_dates(columns, self.dates, -more_days))

    def _advise(self, columns: pd.DataFrame) -> Advice:
        scoring, ids = self.scoring, row_numbers(np.arange(len(columns)))
        return advise(scoring.dr_scores, scoring.policy, scoring.scorer.score(ids, columns))

    def matters(self, columns: pd.DataFrame, truth: pd.DataFrame) -> bool:
        """Whether a list made from `columns` would mislead, if `truth` held."""
        advice, other = self._advise(columns), self._advise(truth)
        for share in SHARES_UNDER_A_LIMIT if self.is_limited else (1.0,):
            arm, other_arm = _offers(advice, share), _offers(other, share)
            forecast = _total(advice.profit, arm)
            earned, best = _total(other.profit, arm), _total(other.profit, other_arm)
            changed = (arm != other_arm).sum() > MANY_CHANGED * ((arm + other_arm) > 0).sum()
            at_stake = max(abs(forecast), abs(best), _total(advice.spend, arm))
            if changed and best - earned > REAL_LOSS * abs(best):
                return True
            if abs(forecast - earned) > OTHER_FORECAST * at_stake:
                return True
        return False


def _offers(advice: Advice, share: float) -> Ints:
    """Each row's arm, when only the first `share` of those worth an offer get one."""
    arm = best_arm(advice.priority).astype(np.intp)
    order = np.argsort(-advice.priority.max(axis=1), kind="stable")
    arm[order[round(share * np.count_nonzero(arm)) :]] = 0
    return arm


def _total(by_arm: Floats, arm: Ints) -> float:
    return float(by_arm[np.arange(len(arm)), arm].sum())


def _is_limited(targeting: Targeting) -> bool:
    limits = targeting.budget, targeting.max_contacts, *targeting.max_per_offer.values()
    return any(limit is not None for limit in limits)


def _settle(
    trial: _Trial, given: dict[str, float], earlier: tuple[Ruling, ...]
) -> tuple[tuple[Ruling, ...], list[Fault]]:
    """The answers that apply to this audience, and the faults that have none."""
    known = {(each.column, each.fault): each for each in earlier}
    rulings, doubted = [], []
    for name in trial.scoring.columns:
        factor, fault = given.get(name), trial.fault(name)
        if factor not in (None, 1):
            before = trial.fault(name, factor)
            rulings.append(Ruling(name, before.code if before else "none", factor))
        if fault is None:
            continue
        if factor == 1:
            rulings.append(Ruling(name, fault.code))
        elif factor is None and (name, fault.code) in known:
            rulings.append(known[name, fault.code])
        else:
            doubted.append(fault)
    return tuple(rulings), doubted


def _questions(
    trial: _Trial, calendar: Calendar, placed: Placement, faults: list[Fault]
) -> Iterator[Question]:
    broken = [fault.column for fault in faults]
    for rival in placed.rivals:
        if trial.depends_on_gap(rival.gap - placed.gap, broken):
            yield from day_questions(calendar, placed, rival)
            break
    # Columns that each matter little may matter together.
    asked = [fault for fault in faults if trial.depends_on(fault.column, broken)]
    if not asked and len(faults) > 1 and trial.matters(trial.sample, trial.mended(broken)):
        asked = faults
    yield from map(column_question, asked)
