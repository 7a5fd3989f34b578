"""The arms that a column holds, and which of them is the control."""

import re
from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.data import names
from uplift_core.data.notes import Note, listed, quoted
from uplift_core.data.questions import Question, Unanswered
from uplift_core.data.reading.words import NO
from uplift_core.data.roles import BLANK_ARM, Roles
from uplift_core.data.table import Table
from uplift_core.errors import InputError
from uplift_core.experiment import MAX_ARMS

# Fewer blanks than this are damage. More may be the customers who were sent nothing.
BLANK_SHARE = 0.02
MOST_SPELLINGS = 20 * MAX_ARMS
ZERO = re.compile(r"\W*0+([.,]0+)?\W*( off)?")


@dataclass(frozen=True, eq=False)
class Arms:
    """`codes` index `labels`, and are -1 on rows without an arm."""

    labels: tuple[str, ...]
    codes: Ints
    notes: tuple[Note, ...]


def arm_labels(table: Table, column: str) -> tuple[str, ...]:
    """The arms that a column would give, or nothing if it has too many values to be the arm."""
    typed = table.column(column)
    if isinstance(typed.values, np.ndarray) and len(np.unique(typed.values[:2000])) > MAX_ARMS + 1:
        return ()
    if typed.values is None and len(table) > MOST_SPELLINGS:
        return ()
    cells = typed.cells().encoded()
    if len(cells.values) > MOST_SPELLINGS:
        return ()
    labels, codes, _ = cells.labels()
    if cells.counts[codes < 0].sum() > max(2, BLANK_SHARE * len(table)):
        labels.append(BLANK_ARM)
    return tuple(sorted(labels, key=_natural_order)) if len(labels) <= MAX_ARMS else ()


def control_candidates(labels: tuple[str, ...]) -> list[str]:
    """The labels that say that nothing was sent: those that say so most plainly."""
    named = [label for label in labels if _says_control(label)]
    empty = [label for label in labels if label != BLANK_ARM and _says_nothing(label)]
    lettered = ["C"] if sorted(labels) == ["C", "T"] else []
    return named or empty or lettered or [label for label in labels if label == BLANK_ARM]


def _says_control(label: str) -> bool:
    return names.says(label, names.CONTROL_WORDS) or "holdout" in "".join(names.words(label))


def _says_nothing(label: str) -> bool:
    starts_with_no = not names.NOTHING_WORDS.isdisjoint(names.words(label)[:1])
    is_no = names.key(label) in NO and names.key(label) != "f"
    return starts_with_no or is_no or bool(ZERO.fullmatch(names.key(label)))


def require_arms(table: Table, column: str) -> tuple[str, ...]:
    labels = arm_labels(table, column)
    if len(labels) == 1 or (not labels and table.column(column).reading.blanks == len(table)):
        raise InputError(
            f"{quoted(column)} has one arm only ({listed(labels)}), so there is nothing to "
            "compare. Give a file with the control group too, stack its file on this one, or "
            "choose another treatment column."
        )
    if not labels:
        raise InputError(
            f"{quoted(column)} has more than the limit of {MAX_ARMS} arms. Choose the column that "
            "says who got which offer, or group its values."
        )
    return labels


def read_arms(table: Table, roles: Roles) -> Arms:
    """The control comes first, then the offers in natural order."""
    column, control = str(roles.treatment), str(roles.control)
    labels = require_arms(table, column)
    if BLANK_ARM in labels and control != BLANK_ARM and roles.blank_arm != "keep":
        if roles.blank_arm is None:
            text = f"Many rows have nothing in {quoted(column)}. Keep them as an arm, or drop them?"
            raise Unanswered(Question("blank_arm", text, ("keep", "drop"), column))
        labels = tuple(label for label in labels if label != BLANK_ARM)
    ordered = (control, *(label for label in labels if label != control))
    cells = table.column(column).cells().encoded()
    spellings, places, respelled = cells.labels()
    # A blank's place is -1, which picks the last entry.
    arm_of = [ordered.index(label) if label in ordered else -1 for label in (*spellings, BLANK_ARM)]
    codes = cells.spread(np.array(arm_of, np.int8)[places])
    notes = (
        Note("Cells that differ only in case or spaces, read as one arm", respelled, column),
        Note.at("Rows without an arm, left out", table.lines[codes < 0], column),
    )
    return Arms(ordered, codes, notes)


def _natural_order(label: str) -> list[str]:
    """Puts 5 off before 10 off."""
    parts = re.split(r"([0-9]+)", names.key(label))
    return [part.zfill(20) if place % 2 else part for place, part in enumerate(parts)]
