"""A file read into typed columns, before any column has a role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Floats, Ints
from uplift_core.errors import InputError
from uplift_core.ids import case_matters, id_keys, loose_keys
from uplift_core.reading.column import Column
from uplift_core.reading.gathering import gather
from uplift_core.reading.grid import Grid
from uplift_core.reading.layout import UNNAMED
from uplift_core.reading.names import find, is_id_name, require
from uplift_core.reading.notes import Note, listed, merged, quoted
from uplift_core.reading.parts import by_column, in_part, open_part, stack
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.reading.source import Override, Part, Reading, Source


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` is each row's line in its file. `part_column` names the stacked parts, if any."""

    columns: dict[str, Column]
    lines: Ints
    row_notes: tuple[Note, ...]
    part_column: str | None = None
    is_sample: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def readings(self) -> tuple[Reading, ...]:
        return tuple(column.reading for column in self.columns.values())

    @property
    def notes(self) -> tuple[Note, ...]:
        return merged([*self.row_notes, *(n for c in self.columns.values() for n in c.notes)])

    @property
    def questions(self) -> tuple[Question, ...]:
        """Open questions. Each one blocks only the use of its own column."""
        return tuple(column.question for column in self.columns.values() if column.question)

    def column(self, name: str) -> Column:
        return self.columns[require(name, self.columns)]

    def text(self, name: str) -> pd.Series:
        """Any column exactly as the file spells it."""
        return text_series(self.column(name).cells().text(), require(name, self.columns))

    def numbers(self, name: str) -> Floats:
        """A number or yes/no column as float64, with NaN for blanks."""
        column = self.column(name)
        if column.question:
            raise Unanswered(column.question)
        if column.reading.kind not in ("number", "yes_no"):
            raise InputError(
                f"{quoted(name)} should hold numbers or yes and no, but holds values such as "
                f"{listed(column.reading.examples)}. Choose another column, or correct the file."
            )
        return np.array(column.values, dtype=np.float64)

    def frame(self, names: Iterable[str], rows: Ints | slice = slice(None)) -> pd.DataFrame:
        """Columns other than text, typed as an experiment's features are."""
        typed = {}
        for name in names:
            values = self.columns[name].values
            if isinstance(values, np.ndarray):
                typed[name] = values[rows].astype(np.float32, copy=False)
            elif values is not None:
                typed[name] = values[rows]
        return pd.DataFrame(typed, index=pd.RangeIndex(len(self.lines[rows])), copy=False)

    def preview(self, rows: int = 20) -> pd.DataFrame:
        """The first rows as they were understood, for showing."""
        shown = {}
        for name, column in self.columns.items():
            if column.values is None or is_id_name(name):
                shown[name] = self.text(name)[:rows]
            elif column.reading.kind == "date":
                shown[name] = pd.Series(pd.to_datetime(column.values[:rows], unit="D").date)
            else:
                shown[name] = pd.Series(column.values[:rows])
        return pd.DataFrame(shown)


def text_series(text: pa.Array, name: str) -> pd.Series:
    return pd.Series(pd.array(text, dtype="str"), name=name, copy=False)


def read_table(source: Source) -> Table:
    grid, agreed = stack(source.parts, source.overrides) if source.stacked else (None, None)
    grid = grid or open_part(source.parts[0])
    extra = _open_features(source.features) if source.features else None
    for override in source.overrides:
        require(override.column, grid.names + (extra.names if extra else []))
    overrides = (*source.overrides, *(agreed.overrides.values() if agreed else ()))
    table = typed_table(grid.sampled(source.sample), overrides)
    if agreed:
        asked = {n: replace(table.columns[n], question=q) for n, q in agreed.questions.items()}
        table = replace(table, columns=table.columns | asked, part_column=grid.names[-1])
    if extra:
        table = _joined(table, typed_table(extra, source.overrides), source.join_on)
    return replace(table, is_sample=source.sample < 1)


def overrides_by_column(grid: Grid, overrides: Sequence[Override]) -> dict[str, Override]:
    """What a file stores as a number has a point, whatever the user's spreadsheet shows."""
    return {
        name: replace(given, decimal="point") if name in grid.stored_numbers else given
        for name, given in by_column(overrides, grid.names).items()
    }


def _open_features(part: Part) -> Grid:
    try:
        return open_part(part)
    except Unanswered as asked:
        if asked.question.setting != "sheet":
            raise
        raise Unanswered(replace(asked.question, setting="features_sheet")) from None


def typed_table(grid: Grid, overrides: Sequence[Override]) -> Table:
    columns, lines, notes = gather(grid, overrides_by_column(grid, overrides))
    empty = [
        name
        for name, column in columns.items()
        if name.startswith(UNNAMED) and column.reading.blanks == len(lines)
    ]
    notes.append(Note("Empty columns without a name, skipped", len(empty)))
    return Table({n: c for n, c in columns.items() if n not in empty}, lines, merged(notes))


def _joined(table: Table, extra: Table, join_on: str | None) -> Table:
    name = require(join_on, table.names) if join_on else _shared_id(table, extra)
    extra_name = require(name, extra.names, "column, among the features,")
    ids, known = table.columns[name].cells().text(), extra.columns[extra_name].cells().text()
    rows = _matching_rows(ids, known, name)
    if (rows < 0).all():
        raise InputError(
            f"No value of {quoted(name)} is in both files: one has {quoted(ids[0])}, the other "
            f"{quoted(known[0])}. Write them alike, or join on another column."
        )
    added = [other for other in extra.names if find(other, table.names) is None]
    unused_rows = np.bincount(rows[rows >= 0], minlength=len(known)) == 0
    notes = (
        *in_part(extra.row_notes, "the features"),
        Note.at("Rows with no match among the features, kept with blanks", table.lines[rows < 0]),
        Note("Rows of the features with no match in the experiment", int(unused_rows.sum())),
        Note("Feature columns already in the experiment", len(extra.names) - len(added) - 1),
    )
    columns = table.columns | {other: _at_rows(extra.columns[other], rows) for other in added}
    return replace(table, columns=columns, row_notes=merged(table.row_notes + notes))


def _matching_rows(ids: pa.Array, known: pa.Array, name: str) -> Ints:
    """Each ID's row among `known`, or -1."""
    keep_case = case_matters(ids)
    keys, known_keys = id_keys(ids, keep_case), id_keys(known, keep_case)
    if len(repeated := _repeated(known_keys)):
        example = known[pc.index(known_keys, repeated[0]).as_py()]
        raise InputError(
            f"The features have several rows for {len(repeated):,} values of {quoted(name)}, such "
            f"as {quoted(example)}. Give a file or sheet with one row a customer."
        )
    rows = _places(keys, known_keys)
    unmatched = np.flatnonzero(rows < 0)
    free = np.flatnonzero(np.bincount(rows[rows >= 0], minlength=len(known)) == 0)
    if len(unmatched) and len(free):
        # A spreadsheet may have dropped leading zeros, but 7 cannot stand for both 07 and 007.
        candidates = loose_keys(known.take(free), keep_case)
        claims = loose_keys(pc.unique(keys.take(unmatched)), keep_case)
        unclear = pa.concat_arrays([_repeated(candidates), _repeated(claims)])
        candidates = pc.if_else(pc.is_in(candidates, unclear), "", candidates)
        found = _places(loose_keys(ids.take(unmatched), keep_case), candidates)
        rows[unmatched] = np.where(found < 0, -1, free[found])
    return rows


def _repeated(keys: pa.Array) -> pa.Array:
    counts = pc.value_counts(keys.filter(pc.not_equal(keys, "")))
    return counts.filter(pc.greater(counts.field("counts"), 1)).field("values")


def _places(keys: pa.Array, among: pa.Array) -> Ints:
    return np.array(pc.if_else(pc.equal(keys, ""), -1, pc.index_in(keys, among).fill_null(-1)))


def _shared_id(table: Table, extra: Table) -> str:
    shared = [name for name in table.names if find(name, extra.names)]
    if not shared:
        raise InputError(
            "The features share no column with the experiment. Give the ID column the same name "
            "in both."
        )
    likely = [name for name in shared if is_id_name(name)] or shared
    if len(likely) > 1:
        text = "Which column identifies a customer in both the experiment and the features?"
        raise Unanswered(Question("join_on", text, tuple(likely)))
    return likely[0]


def _at_rows(column: Column, rows: Ints) -> Column:
    """Row -1 gives a blank."""
    values, reading = column.values, column.reading
    if values is not None:
        values = pd.api.extensions.take(values, rows, allow_fill=True)
        reading = replace(reading, blanks=int(pd.isna(values).sum()))
    unreadable = np.flatnonzero(
        np.isin(rows, [] if column.unreadable is None else column.unreadable)
    )
    return Column(
        reading,
        values,
        lambda: column.cells().take(rows),
        column.notes,
        column.question,
        unreadable,
    )
