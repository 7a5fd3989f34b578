"""From a table and its roles to a checked experiment."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.arms import Arms, read_arms
from uplift_core.data.audience import row_numbers
from uplift_core.data.checks import soundness
from uplift_core.data.checks.examination import Examination, examine
from uplift_core.data.checks.groups import check_groups
from uplift_core.data.checks.rollout import check_rollout
from uplift_core.data.checks.totals import totals_message
from uplift_core.data.direction import check_direction
from uplift_core.data.features import FeatureChoice, usable_columns
from uplift_core.data.guessing import settle_roles
from uplift_core.data.outcome_column import read_outcome, settle_outcome
from uplift_core.data.repeats import one_row_each
from uplift_core.data.results import arm_results
from uplift_core.data.roles import Roles
from uplift_core.data.send_day import known_send_day, on_one_day, worked_out_send_day
from uplift_core.data.summary import Check, Summary
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.outcome import Outcome, is_yes_no
from uplift_core.reading.notes import Note, listed, merged, quoted
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.table import Table

# Whichever way these are answered, the other questions stay much the same.
SIDE_QUESTIONS = ("blank_arm", "blank_outcome", "unreadable_outcome")


@dataclass(frozen=True, eq=False)
class Prepared:
    """Call `summary.require_trainable()` before training on the experiment."""

    experiment: Experiment
    summary: Summary


@dataclass(frozen=True, eq=False)
class Usable:
    """The table's rows that have an arm and an outcome, one for each customer."""

    table: Table
    rows: Ints | slice
    arm_names: tuple[str, ...]
    arm: Ints
    outcome: Floats
    notes: tuple[Note, ...]
    check: Check
    of_orders: dict[str, str]


def prepare(table: Table, given: Roles | None = None) -> Prepared:
    """Raises `Unanswered` where the data cannot settle something, and InputError on bad data."""
    roles = settle_roles(table, given or Roles())
    try:
        return _prepare(table, roles)
    except Unanswered as asked:
        raise Unanswered(asked.question, *_later_questions(table, roles, asked.question)) from None


def _later_questions(table: Table, roles: Roles, question: Question) -> tuple[Question, ...]:
    """Those that would follow the likeliest answer, so that all are asked at once."""
    if question.setting not in SIDE_QUESTIONS:
        return ()
    likeliest: dict[str, Any] = {question.setting: question.recommended or question.choices[0]}
    try:
        return prepare(table, replace(roles, **likeliest)).summary.questions
    except Unanswered as asked:
        return asked.questions
    except InputError:
        return ()


def _prepare(table: Table, roles: Roles) -> Prepared:
    assigned = read_arms(table, roles)
    roles = settle_outcome(table, roles, assigned)
    usable = _usable_rows(table, roles, assigned)
    table = usable.table
    others = [
        name for name in table.names if name not in (roles.treatment, roles.outcome, roles.id)
    ]
    frame = table.frame(others, usable.rows)
    sent = known_send_day(roles.sent, frame)
    frame = on_one_day(frame, table.readings, sent)
    found = Examination(usable_columns(table, roles, frame, usable.of_orders))
    of_rows = _checks_of_the_rows(roles, usable)
    # Where rows are not separate customers, the columns' faults follow from that one.
    if not any(check.level == "stop" for check in of_rows):
        drawn = assigned, usable.arm, usable.outcome
        found = examine(table, roles, frame, found.choice, *drawn, sent)
    choice, propensities = found.choice, found.propensities

    experiment = _experiment(table, roles, usable, frame, found)
    notes, outcome = usable.notes, usable.outcome
    if propensities and not propensities.comparable.all():
        experiment, outcome = (
            experiment.take(propensities.comparable),
            outcome[propensities.comparable],
        )
        lines = table.lines[usable.rows][~propensities.comparable]
        notes += (Note.at("Rows with almost no chance of one of the arms, left out", lines),)

    yes_no = is_yes_no(usable.outcome)
    arms = modelled = arm_results(usable.arm_names, usable.arm, usable.outcome, yes_no, None)
    if propensities:
        # The plain result stays on every row, to match the figure that the team already has.
        modelled = arm_results(
            usable.arm_names, experiment.arm, outcome, yes_no, experiment.propensity
        )
        arms = tuple(
            replace(plain, adjusted_difference=adjusted.adjusted_difference)
            for plain, adjusted in zip(arms, modelled, strict=True)
        )

    checks = (
        _check_reading(table, roles, choice),
        *of_rows,
        *check_direction(roles, float(outcome.mean()), yes_no),
        soundness.check_size(modelled, yes_no, assigned.in_file),
        *([] if yes_no else [soundness.check_huge_orders(outcome)]),
        *found.checks,
        *_check_rollout(roles, usable, frame, found),
        soundness.check_features(choice),
    )
    summary = Summary(
        roles=roles,
        rows=len(experiment),
        features=tuple(choice.features),
        left_out=choice.left_out,
        leaks=tuple(choice.leaks),
        readings=table.readings,
        notes=merged([*_reading_notes(table, roles), *notes]),
        is_yes_no=yes_no,
        arms=arms,
        checks=checks,
        balance=found.balance,
        design=propensities.design if propensities else "randomised",
        overlap=propensities.overlap(usable.arm, usable.arm_names) if propensities else None,
        sent=sent or worked_out_send_day(experiment.features, table.readings),
        id_like=tuple(choice.unfit_as("id_like")),
    )
    return Prepared(experiment, summary)


def _check_rollout(
    roles: Roles, usable: Usable, frame: pd.DataFrame, found: Examination
) -> list[Check]:
    """Only for a test that seems plainly random so far."""
    if found.propensities or not found.checks or any(c.level == "stop" for c in found.checks):
        return []
    ids = usable.table.columns[roles.id].values if roles.id else None
    numbers = ids[usable.rows] if isinstance(ids, np.ndarray) else None
    return check_rollout(frame, numbers, usable.arm, usable.outcome)


def _experiment(
    table: Table, roles: Roles, usable: Usable, frame: pd.DataFrame, found: Examination
) -> Experiment:
    choice, propensities = found.choice, found.propensities
    # A column with an open question has only provisional values.
    settled = [name for name in frame if not table.columns[name].question]
    outcome = Outcome.of(str(roles.outcome), usable.outcome, bool(roles.lower_is_better))
    return Experiment(
        features=frame[choice.features],
        arm=usable.arm,
        y=outcome.turned(usable.outcome),
        propensity=propensities.own if propensities else share_of_own_arm(usable.arm),
        arm_names=usable.arm_names,
        outcome=outcome,
        ids=_ids(table, roles, usable.rows),
        extras=frame[[name for name in settled if name not in choice.features]],
        control_is_untreated=bool(roles.control_is_untreated),
        leaks=tuple(choice.leaks),
    )


def _check_reading(table: Table, roles: Roles, choice: FeatureChoice) -> Check:
    named = (*roles.strata, *roles.scores, roles.propensity, roles.sent)
    used = {*choice.features, *choice.unfit_as("unsettled"), *named}
    return soundness.check_reading([each for each in table.questions if each.column in used])


def _checks_of_the_rows(roles: Roles, usable: Usable) -> list[Check]:
    """Whether each row is a customer who was drawn on their own."""
    if totals := totals_message(usable.table, roles):
        return [Check("Totals", "stop", totals)]
    if usable.check.level == "stop":
        return [usable.check]
    named = {n: each for n, each in usable.table.columns.items() if n not in usable.of_orders}
    table = replace(usable.table, columns=named)
    return [usable.check, *check_groups(table, roles, usable.rows, usable.arm, usable.outcome)]


def _usable_rows(table: Table, roles: Roles, arms: Arms) -> Usable:
    outcome, outcome_notes = read_outcome(table, roles, arms.codes >= 0)
    customers = one_row_each(table, roles, arms.codes, outcome)
    rows = _selection(customers.kept)
    arm, outcome = arms.codes[rows], customers.outcome[rows]
    if empty := [name for code, name in enumerate(arms.labels) if not (arm == code).any()]:
        raise InputError(
            f"No usable rows are left in the arm {listed(empty)}: its outcomes are blank, or its "
            "customers are in other arms too. Correct the file, or say that a blank means zero."
        )
    if len(arms.labels) < 2:
        raise InputError(f"{quoted(roles.treatment)} has one arm only. Keep its blanks as an arm.")
    if outcome.min() == outcome.max():
        raise InputError(
            f"The outcome {quoted(roles.outcome)} is the same ({outcome[0]:g}) on every row, so "
            "there is no effect to find. Choose another outcome, or export customers with and "
            "without it."
        )
    notes = arms.notes + outcome_notes + customers.notes
    return Usable(
        customers.table, rows, arms.labels, arm, outcome, notes, customers.check, customers.left_out
    )


def _selection(kept: Flags) -> Ints | slice:
    """A slice shares the table's memory, where a list of rows would copy it."""
    return slice(None) if kept.all() else np.flatnonzero(kept)


def _ids(table: Table, roles: Roles, rows: Ints | slice) -> pd.Series:
    if roles.id:
        return table.text(roles.id).iloc[rows].reset_index(drop=True)
    return row_numbers(np.arange(len(table))[rows])


def _reading_notes(table: Table, roles: Roles) -> list[Note]:
    """The ID and the arm are taken as text, so the notes on typing them do not apply."""
    as_text = {n for name in (roles.id, roles.treatment) if name for n in table.columns[name].notes}
    return [note for note in table.notes if note not in as_text]
