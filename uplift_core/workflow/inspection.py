"""All that a user needs to judge how a file was read, small enough to store in its place."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from uplift_core.data.arms import arm_labels, edited_labels
from uplift_core.data.guessing import guess_roles
from uplift_core.data.prepare import Prepared, prepare
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.reading.notes import Note
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Reading, Source
from uplift_core.reading.table import Table, read_table
from uplift_core.reading.workbook import sheet_names
from uplift_core.store.uploads import all_parts


@dataclass(frozen=True)
class Inspection:
    """Filled in as far as the work got: to a summary, a question or a problem.

    sheets   those in the file of each of the source's parts, the features last
    roles    as given, with the best guess for the rest
    doubts   a question for each guess that could have gone another way
    arms     after merging, dropping and renaming the `file_arms`
    """

    sheets: tuple[tuple[str, ...], ...] = ()
    rows: int = 0
    readings: tuple[Reading, ...] = ()
    preview: dict[str, list[float | str | None]] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    roles: Roles = field(default_factory=Roles)
    doubts: tuple[Question, ...] = ()
    arms: tuple[str, ...] = ()
    summary: Summary | None = None
    questions: tuple[Question, ...] = ()
    file_arms: tuple[str, ...] = ()
    problem: str = ""

    @property
    def question(self) -> Question | None:
        return next(iter(self.questions), None)

    @property
    def columns(self) -> list[str]:
        return [reading.column for reading in self.readings]


def inspect_source(
    source: Source, given: Roles, read: Callable[[Source], Table] = read_table
) -> Inspection:
    found = Inspection()
    try:
        found = Inspection(tuple(tuple(sheet_names(part)) for part in all_parts(source)))
        table = read(source)
        guess = guess_roles(table, given)
        in_file = arm_labels(table, guess.roles.treatment) if guess.roles.treatment else ()
        found = replace(
            found,
            rows=len(table),
            readings=table.readings,
            preview=_preview(table),
            notes=table.notes,
            roles=guess.roles,
            doubts=guess.questions,
            arms=edited_labels(in_file, given),
            file_arms=in_file,
        )
        summary = prepare_as_guessed(table, given).summary
        return replace(found, summary=summary, notes=summary.notes)
    except Unanswered as asked:
        return replace(found, questions=asked.questions)
    except InputError as error:
        return replace(found, problem=str(error))


def prepare_as_guessed(table: Table, given: Roles) -> Prepared:
    """A doubtful guess is taken too, since the user sees it before confirming."""
    return prepare(table, guess_roles(table, given).roles)


def _preview(table: Table) -> dict[str, list[float | str | None]]:
    def stored(cell: object) -> float | str | None:
        if pd.isna(cell):
            return None
        return cell if isinstance(cell, float) else str(cell)

    return {name: list(map(stored, cells.tolist())) for name, cells in table.preview().items()}
