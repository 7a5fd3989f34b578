"""A partition's rows as experiments, read as the sample was, and which of them are held out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uplift_core.allocation.blocks import Hashes, tiebreak_of
from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.campaign.draws import Purpose, hash_uniform
from uplift_core.data.arms import UNKNOWN_ARM, arm_codes
from uplift_core.data.audience import Chunk, partition_chunks
from uplift_core.data.outcome_column import read_outcome
from uplift_core.data.send_day import on_one_day
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.ids import case_matters, id_keys
from uplift_core.outcome import is_yes_no
from uplift_core.reading.cells import Cells
from uplift_core.reading.column import type_column
from uplift_core.reading.forms import parse
from uplift_core.reading.notes import Note, listed, quoted, with_code
from uplift_core.reading.partitions import Partition
from uplift_core.reading.source import Override
from uplift_core.reading.table import Table, overrides_by_column
from uplift_core.study.plan import FOLDS

MOST_CHUNK_ROWS = 250_000
MOST_CHUNK_CELLS = 2_000_000
Notes = tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Batch:
    """`hashes` are of the IDs."""

    rows: Experiment
    hashes: Hashes
    is_eval: Flags
    notes: Notes


def is_held_out(hashes: Hashes, seed: int) -> Flags:
    """By the ID alone, so that every pass agrees, and all of a customer's rows fall together."""
    return hash_uniform(hashes, seed, Purpose.JUDGED) < 1 / FOLDS


@dataclass(frozen=True, eq=False)
class RowReader:
    """What is settled on the sample is applied here, by the code that one machine uses.

    blank      the sample without its rows
    shares     each arm's chance
    keep_case  whether IDs can differ by case alone
    """

    blank: Experiment
    summary: Summary
    shares: Floats
    seed: int
    keep_case: bool

    @classmethod
    def like(cls, sample: Experiment, summary: Summary, seed: int) -> "RowReader":
        blank = replace(sample.take(np.arange(0)), groups=None)
        shares = np.bincount(sample.arm) / len(sample)
        # Version 0.1 stored this only as a note.
        if with_code(summary.notes, "blanks_as_zero"):
            summary = replace(summary, roles=replace(summary.roles, blank_outcome="zero"))
        return cls(blank, summary, shares, seed, case_matters(sample.ids))

    def hashes(self, ids: pd.Series, places: Ints) -> Hashes:
        """The same for a customer's rows. A row without an ID goes by its place, as a customer."""
        if self.summary.id_column is None:
            return tiebreak_of(ids, self.seed)
        keys = id_keys(ids, self.keep_case).to_pandas()
        hashes, blank = tiebreak_of(keys, self.seed), (keys == "").to_numpy()
        hashes[blank] = tiebreak_of(pd.Series(places[blank]), self.seed)
        return hashes

    def read(self, partition: Partition) -> Iterator[Batch]:
        summary, blank = self.summary, self.blank
        forms = [
            Override(r.column, decimal=r.decimal, date_order=r.date_order) for r in summary.readings
        ]
        outcome_form = overrides_by_column(partition.grid(), forms)[blank.outcome.name]
        size = min(MOST_CHUNK_ROWS, MOST_CHUNK_CELLS // len(partition.names))
        for chunk in partition_chunks(
            partition, forms, summary.readings, summary.id_column, list(blank.columns), size
        ):
            arm = self._arm(chunk)
            outcome, outcome_notes = self._outcome(chunk, outcome_form, arm >= 0)
            columns = on_one_day(chunk.features, summary.readings, summary.sent)
            usable = (arm >= 0) & ~np.isnan(outcome)
            rows = replace(
                blank,
                features=columns[list(blank.features)],
                arm=arm,
                y=blank.outcome.turned(outcome),
                propensity=self.shares[arm],
                ids=chunk.ids,
                extras=columns[list(blank.extras)],
            ).take(usable)
            no_arm = Note(
                "Rows without an arm, or of a dropped one, left out", int((arm < 0).sum())
            )
            notes = (*chunk.notes, no_arm, *outcome_notes)
            hashes = self.hashes(rows.ids, chunk.lines[usable])
            yield Batch(rows, hashes, is_held_out(hashes, self.seed), notes)

    def _arm(self, chunk: Chunk) -> Ints:
        roles, names = self.summary.roles, self.blank.arm_names
        cells = chunk.cells[str(roles.treatment)]
        codes = arm_codes(Cells.encode(cells), names, roles)
        if len(unknown := np.flatnonzero(codes == UNKNOWN_ARM)):
            raise InputError(
                f"On row {chunk.lines[unknown[0]]:,}, {quoted(roles.treatment)} holds "
                f"{quoted(cells[unknown[0]])}, which is too rare to learn from beside "
                f"{listed(names)}. Remove or correct its rows."
            )
        return codes

    def _outcome(self, chunk: Chunk, form: Override, has_arm: Flags) -> tuple[Floats, Notes]:
        """In the file's own direction, and NaN where the row must be left out."""
        name, cells = form.column, Cells.encode(chunk.cells[form.column])
        kind = next(each.kind for each in self.summary.readings if each.column == name)
        column = type_column(cells, replace(form, kind=kind), chunk.lines)
        table = Table({name: column}, chunk.lines, ())
        values, notes = read_outcome(table, self.summary.roles, has_arm)
        is_amount = self.blank.outcome.is_yes_no and not is_yes_no(values[~np.isnan(values)])
        if kind == "yes_no" and column.unreadable is not None:
            unread = cells.take(column.unreadable).values
            is_amount |= not np.isnan(parse(unread, "number", form).values).all()
        if is_amount:
            raise InputError(
                f"The outcome {quoted(name)} is yes or no on nearly every row, but holds other "
                "numbers on a few. Correct those."
            )
        return values, notes


def require_plain_rows(summary: Summary) -> None:
    """Refuses a test whose sample needed a step that the workers do not take."""
    if summary.design != "randomised":
        raise InputError(
            "A cluster trains only on tests that gave every customer the same chances of each "
            "arm, and this one's vary. Train on one machine, on a sample if need be."
        )
    if with_code(summary.notes, "cancelled"):
        raise InputError(
            "Some of these orders were cancelled or refunded, and a cluster would count them. "
            "Export each customer's outcome without them, or train on one machine."
        )


def joined(pieces: list[Experiment]) -> Experiment:
    return replace(
        pieces[0],
        features=pd.concat([piece.features for piece in pieces], ignore_index=True),
        arm=np.concatenate([piece.arm for piece in pieces]),
        y=np.concatenate([piece.y for piece in pieces]),
        propensity=np.concatenate([piece.propensity for piece in pieces]),
        ids=pd.concat([piece.ids for piece in pieces], ignore_index=True),
        extras=pd.concat([piece.extras for piece in pieces], ignore_index=True),
    )
