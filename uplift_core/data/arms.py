"""The arms that a column holds, and which of them is the control."""

import re
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Ints
from uplift_core.data.roles import BLANK_ARM, Roles
from uplift_core.errors import InputError
from uplift_core.experiment import MAX_ARMS
from uplift_core.reading import names
from uplift_core.reading.cells import Cells
from uplift_core.reading.notes import Note, listed, quoted
from uplift_core.reading.questions import Answer, Question, Unanswered
from uplift_core.reading.table import Table
from uplift_core.reading.words import NO, YES

# Fewer blanks than this are damage. More may be the customers who were sent nothing.
BLANK_SHARE = 0.02
MOST_SPELLINGS = 20 * MAX_ARMS
ZERO = re.compile(r"\W*0+([.,]0+)?\W*( off)?")
SHORT_CODE = re.compile(r"[A-Za-z]{1,2}")
LEFT_OUT, UNKNOWN_ARM = -1, -2


@dataclass(frozen=True, eq=False)
class Arms:
    """`codes` index `labels`, and are -1 on rows without an arm.

    in_file   for each arm, the file's labels that it is made of
    drawn     the rows of each of the file's labels, the control's first, before any were dropped
    """

    labels: tuple[str, ...]
    codes: Ints
    notes: tuple[Note, ...]
    in_file: dict[str, list[str]]
    drawn: Ints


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
    if _are_codes(labels):
        empty = []
    lettered = ["C"] if sorted(labels) == ["C", "T"] else []
    return named or empty or lettered or [label for label in labels if label == BLANK_ARM]


def _are_codes(labels: tuple[str, ...]) -> bool:
    """Among SE and DK, or E and W, a NO or an N is a place and not an answer."""
    filled = [label for label in labels if label != BLANK_ARM]
    is_yes_no = len(filled) <= 2 and all(names.key(label) in YES | NO for label in filled)
    are_poles = sorted(map(names.key, filled)) == ["n", "s"]
    return are_poles or (all(map(SHORT_CODE.fullmatch, filled)) and not is_yes_no)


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


def edited_name(label: str, roles: Roles) -> str | None:
    """What an arm of the file is called after merging and renaming. None if it is dropped."""
    dropped = set(map(names.key, roles.dropped_arms))
    merged, renamed = (
        {names.key(old): new for old, new in pairs}
        for pairs in (roles.merged_arms, roles.renamed_arms)
    )
    while names.key(label) in merged and names.key(label) not in dropped:
        label = merged.pop(names.key(label))
    return None if names.key(label) in dropped else renamed.get(names.key(label), label)


def edited_labels(labels: tuple[str, ...], roles: Roles) -> tuple[str, ...]:
    edited = filter(None, (edited_name(label, roles) for label in labels))
    return tuple(sorted({names.key(name): name for name in edited}.values(), key=_natural_order))


def with_known_arms(roles: Roles, labels: tuple[str, ...]) -> Roles:
    """The arms that are merged, dropped or renamed, under the file's own labels."""

    def known(label: str) -> str:
        return names.require(label, labels, "arm")

    renamed = tuple((known(old), " ".join(new.split())) for old, new in roles.renamed_arms)
    if unnamed := [old for old, new in renamed if not new]:
        raise InputError(f"The arm {listed(unnamed)} needs a new name that is not blank.")
    roles = replace(
        roles,
        merged_arms=tuple((known(arm), known(other)) for arm, other in roles.merged_arms),
        dropped_arms=tuple(map(known, roles.dropped_arms)),
        renamed_arms=renamed,
    )
    if len(edited_labels(labels, roles)) < 2:
        raise InputError("Merging and dropping leave fewer than two arms. Keep one more.")
    return roles


def read_arms(table: Table, roles: Roles) -> Arms:
    """The control comes first, then the offers in natural order."""
    column, control = str(roles.treatment), str(roles.control)
    unedited = require_arms(table, column)
    labels = edited_labels(unedited, roles)
    if BLANK_ARM in labels and control != BLANK_ARM and roles.blank_arm != "keep":
        if roles.blank_arm is None:
            raise Unanswered(_blank_arm_question(table, column))
        labels = tuple(label for label in labels if label != BLANK_ARM)
    ordered = (control, *(label for label in labels if label != control))
    cells = table.column(column).cells().encoded()
    codes = arm_codes(cells, ordered, roles)
    _, places, respelled = cells.labels()
    lines, is_blank = table.lines[codes < 0], cells.spread(places < 0)[codes < 0]
    notes = (
        Note("Cells that differ only in case or spaces, read as one arm", respelled, column),
        Note.at("Rows without an arm, left out", lines[is_blank], column),
        Note.at("Rows of arms that you dropped, left out", lines[~is_blank], column),
    )
    in_file = {
        name: [
            old for old in unedited if names.key(edited_name(old, roles) or "") == names.key(name)
        ]
        for name in ordered
    }
    as_drawn = tuple(sorted(unedited, key=lambda label: label not in in_file[control]))
    of_value = arm_codes(Cells(cells.values), as_drawn, Roles())
    drawn = np.bincount(of_value[of_value >= 0], cells.counts[of_value >= 0]).astype(int)
    return Arms(ordered, codes, notes, in_file, drawn)


def arm_codes(cells: Cells, labels: tuple[str, ...], roles: Roles) -> Ints:
    """Each row's place in `labels`, LEFT_OUT or UNKNOWN_ARM. The cells may be part of a file."""
    place_of = {names.key(label): place for place, label in enumerate(labels)}

    def code(spelling: str) -> int:
        name = edited_name(spelling, roles)
        otherwise = LEFT_OUT if spelling == BLANK_ARM else UNKNOWN_ARM
        return LEFT_OUT if name is None else place_of.get(names.key(name), otherwise)

    cells = cells.encoded()
    spellings, places, _ = cells.labels()
    # A blank's place is -1, which picks the last entry.
    return cells.spread(np.array([*map(code, spellings), code(BLANK_ARM)], np.int8)[places])


def _blank_arm_question(table: Table, column: str) -> Question:
    text = (
        f"{table.column(column).reading.blanks:,} of {len(table):,} rows have nothing in "
        f"{quoted(column)}, beside a control that is named. Were they an arm of the test?"
    )
    answers = Answer("keep", "Keep them as an arm"), Answer("drop", "Drop those rows")
    return Question.of("blank_arm", text, *answers, column=column, recommended="drop")


def _natural_order(label: str) -> list[str]:
    """Puts 5 off before 10 off."""
    parts = re.split(r"([0-9]+)", names.key(label))
    return [part.zfill(20) if place % 2 else part for place, part in enumerate(parts)]
