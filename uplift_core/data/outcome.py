"""The outcome as numbers, with its blanks accounted for."""

import numpy as np
import pandas as pd
import pyarrow as pa

from uplift_core.arrays import Flags, Floats
from uplift_core.data.names import require
from uplift_core.data.notes import Note, listed, quoted
from uplift_core.data.questions import Question, Unanswered
from uplift_core.data.reading.forms import parse
from uplift_core.data.roles import Roles
from uplift_core.data.source import Override
from uplift_core.data.table import Table

FEW_BLANKS = 0.01
MANY_BLANKS = 0.2
MOST_OUTCOME_LABELS = 6
BLANKS_AS_ZERO = "Blank outcomes, counted as zero"


def read_outcome(table: Table, roles: Roles, has_arm: Flags) -> tuple[Floats, tuple[Note, ...]]:
    """In the file's own direction. Rows that must be left out are NaN."""
    name = str(roles.outcome)
    values = _values(table, name, roles.success)
    missing = np.isnan(values) & has_arm
    if not missing.any():
        return values, ()
    blank = missing.copy()
    if (unreadable := table.column(name).unreadable) is not None:
        blank[unreadable] = False
    notes: tuple[Note, ...] = ()
    if (roles.blank_outcome or _meaning_of_blanks(name, values[has_arm], blank)) == "zero":
        values[blank] = 0
        missing &= ~blank
        notes = (Note(BLANKS_AS_ZERO, int(blank.sum()), name),)
    return values, (
        *notes,
        Note.at("Rows without an outcome, left out", table.lines[missing], name),
    )


def more_is_better(outcome: Floats, yes_no: bool, roles: Roles) -> Floats:
    if not roles.lower_is_better:
        return outcome
    return 1 - outcome if yes_no else 0 - outcome


def _values(table: Table, name: str, success: str | None) -> Floats:
    column = table.column(name)
    if not isinstance(column.values, pd.Categorical) or column.question:
        values = table.numbers(name)
        yes = parse(pa.array([success or ""]), column.reading.kind, Override(name)).values[0]
        return values if np.isnan(yes) else np.where(np.isnan(values), np.nan, values == yes)
    levels = column.reading.levels
    if success is not None:
        is_success = column.values.codes == levels.index(require(success, levels, "outcome"))
        return np.where(column.values.codes < 0, np.nan, is_success)
    if len(levels) > MOST_OUTCOME_LABELS:
        return table.numbers(name)
    text = f"The outcome {quoted(name)} holds {listed(levels)}. Which value counts as a yes?"
    raise Unanswered(Question("success", text, levels, name))


def _meaning_of_blanks(name: str, values: Floats, blank: Flags) -> str:
    blanks = int(blank.sum())
    has_zeros = bool((values == 0).any())
    if not has_zeros and blanks >= MANY_BLANKS * len(values):
        return "zero"
    # Where the outcome is rare, even a few blanks could be a large part of the buyers.
    if blanks <= max(1, FEW_BLANKS * np.count_nonzero(values)):
        return "drop"
    text = (
        f"The outcome {quoted(name)} is blank on {blanks:,} of {len(values):,} rows. Does a blank "
        "mean zero (nothing was bought), or is it unknown, so that the row should be dropped?"
    )
    raise Unanswered(Question("blank_outcome", text, ("zero", "drop"), name))
