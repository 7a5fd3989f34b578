"""The outcome as numbers, with its blanks accounted for."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from uplift_core.arrays import Flags, Floats
from uplift_core.data.arms import Arms
from uplift_core.data.checks.balance import BalanceTest, group_means
from uplift_core.data.roles import Roles
from uplift_core.reading.forms import parse
from uplift_core.reading.names import key, require
from uplift_core.reading.notes import Note, listed, quoted
from uplift_core.reading.questions import Answer, Question, Unanswered
from uplift_core.reading.source import Override
from uplift_core.reading.table import Table

FEW_BLANKS = 0.01
MANY_BLANKS = 0.2
# Between two arms' shares of rows without an outcome.
NOTICEABLE_GAP = 0.01
MOST_OUTCOME_LABELS = 6
BLANKS_AS_ZERO = "Blank outcomes, counted as zero"

Meaning = Literal["zero", "drop"]


def read_outcome(table: Table, roles: Roles, has_arm: Flags) -> tuple[Floats, tuple[Note, ...]]:
    """In the file's own direction. Rows that must be left out are NaN.

    `roles` come from `settle_outcome`. The table may be any part of the one that settled them.
    """
    name = str(roles.outcome)
    values = _values(table, name, roles.success)
    blank, unreadable = _missing(table, name, values, has_arm)
    notes = []
    if roles.blank_outcome == "zero":
        values[blank] = 0
        notes.append(Note(BLANKS_AS_ZERO, int(blank.sum()), name, code="blanks_as_zero"))
    if roles.unreadable_outcome == "zero":
        values[unreadable] = 0
        notes.append(Note("Unreadable outcomes, counted as zero", int(unreadable.sum()), name))
    dropped = table.lines[np.isnan(values) & has_arm]
    return values, (*notes, Note.at("Rows without an outcome, left out", dropped, name))


def settle_outcome(table: Table, roles: Roles, arms: Arms) -> Roles:
    """With the value that counts as yes, and what a missing outcome means. Or it asks."""
    name, has_arm = str(roles.outcome), arms.codes >= 0
    roles = replace(roles, success=_settled_success(table, name, roles.success))
    values = _values(table, name, roles.success)
    blank, unreadable = _missing(table, name, values, has_arm)
    if blank.any():
        meaning = _meaning(table, name, values, blank, arms, "blank", roles.blank_outcome)
        roles = replace(roles, blank_outcome=meaning)
    if unreadable.any():
        given = roles.unreadable_outcome
        meaning = _meaning(table, name, values, unreadable, arms, "unreadable", given)
        roles = replace(roles, unreadable_outcome=meaning)
    return roles


def _values(table: Table, name: str, success: str | None) -> Floats:
    column = table.column(name)
    if not isinstance(column.values, pd.Categorical) or column.question:
        values = table.numbers(name)
        yes = parse(pa.array([success or ""]), column.reading.kind, Override(name)).values[0]
        return values if np.isnan(yes) else np.where(np.isnan(values), np.nan, values == yes)
    if success is None:
        return table.numbers(name)
    is_yes = np.array([key(level) == key(success) for level in column.reading.levels], float)
    # A blank's code is -1, which picks the last entry.
    return np.append(is_yes, np.nan)[column.values.codes]


def _settled_success(table: Table, name: str, success: str | None) -> str | None:
    column = table.column(name)
    levels = column.reading.levels
    if not isinstance(column.values, pd.Categorical) or column.question:
        return success
    if success is not None:
        return require(success, levels, "outcome")
    if len(levels) > MOST_OUTCOME_LABELS:
        return None
    text = f"The outcome {quoted(name)} holds {listed(levels)}. Which value counts as a yes?"
    raise Unanswered(Question("success", text, levels, name))


def _missing(table: Table, name: str, values: Floats, has_arm: Flags) -> tuple[Flags, Flags]:
    """The rows whose outcome is blank, and those where it could not be read."""
    missing, unreadable = np.isnan(values) & has_arm, np.zeros(len(values), bool)
    if (rows := table.column(name).unreadable) is not None:
        unreadable[rows] = True
    return missing & ~unreadable, missing & unreadable


def _meaning(
    table: Table,
    name: str,
    values: Floats,
    missing: Flags,
    arms: Arms,
    how: Literal["blank", "unreadable"],
    given: Meaning | None,
) -> Meaning:
    has_arm = arms.codes >= 0
    count, rows, arm = int(missing.sum()), int(has_arm.sum()), arms.codes[has_arm]
    has_zeros = bool((values[has_arm] == 0).any())
    are_the_zeros = how == "blank" and not has_zeros and count >= MANY_BLANKS * rows
    if given == "zero" or (given is None and are_the_zeros):
        return "zero"
    # Where the outcome is rare, even a few blanks could be a large part of the buyers.
    if count <= max(1, FEW_BLANKS * np.count_nonzero(values[has_arm])):
        return "drop"
    shares = group_means(arm, missing[has_arm])
    _, differ = BalanceTest(arm, None, 1).run(pd.Series(missing[has_arm], dtype=np.float32))
    is_lopsided = differ and np.ptp(shares) >= NOTICEABLE_GAP
    if given == "drop" and not is_lopsided:
        return "drop"

    text = f"The outcome {quoted(name)} is {how} on {count:,} of {rows:,} rows"
    if how == "unreadable":
        text += f", such as {quoted(table.text(name).iloc[int(missing.argmax())])}"
    text += "." if has_zeros else ", and is never zero."
    answers = [Answer("zero", "They mean zero: nothing happened")]
    if is_lopsided:
        most, least = int(shares.argmax()), int(shares.argmin())
        text += (
            f" That is {shares[most]:.1%} of {quoted(arms.labels[most])} but {shares[least]:.1%} "
            f"of {quoted(arms.labels[least])}, so dropping them would bias the result. Unless they "
            "mean zero, fill them in and load the file again."
        )
    else:
        text += " Do they mean zero (nothing was bought), or are they unknown?"
        answers.append(Answer("drop", "They are unknown: drop those rows"))
    recommended = "zero" if not has_zeros else None if is_lopsided else "drop"
    raise Unanswered(
        Question.of(f"{how}_outcome", text, *answers, column=name, recommended=recommended)
    )
