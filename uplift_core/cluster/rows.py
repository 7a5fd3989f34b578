"""A partition's rows as experiments, read as the sample was, and which of them are held out."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.campaign.draws import Purpose, draw
from uplift_core.data.audience import Chunk, partition_chunks
from uplift_core.data.names import require
from uplift_core.data.notes import Note, listed, quoted
from uplift_core.data.outcome import BLANKS_AS_ZERO, more_is_better
from uplift_core.data.reading.partitions import Partition
from uplift_core.data.roles import BLANK_ARM
from uplift_core.data.source import Override, Reading
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment, is_yes_no
from uplift_core.policy.blocks import Hashes, tiebreak_of
from uplift_core.study.plan import FOLDS

MOST_CHUNK_ROWS = 250_000
MOST_CHUNK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Piece(Experiment):
    """Some rows of a test. Amounts that happen to be all zero here are still amounts."""

    whole_is_yes_no: bool = False

    @property
    def is_yes_no(self) -> bool:
        return self.whole_is_yes_no


@dataclass(frozen=True, eq=False)
class Batch:
    """`hashes` are of the IDs."""

    rows: Experiment
    hashes: Hashes
    held_out: Flags
    notes: tuple[Note, ...]


def is_held_out(hashes: Hashes, seed: int) -> Flags:
    """By the ID alone, so that every pass agrees, and all of a customer's rows fall together."""
    return draw(hashes, seed, Purpose.JUDGED) < 1 / FOLDS


@dataclass(frozen=True, eq=False)
class RowReader:
    """`blank` is the sample without its rows. `shares` are each arm's chance."""

    blank: Piece
    summary: Summary
    shares: Floats
    seed: int

    @classmethod
    def like(cls, sample: Experiment, summary: Summary, seed: int) -> "RowReader":
        empty = sample.take(np.arange(0))
        parts: dict[str, Any] = {each.name: getattr(empty, each.name) for each in fields(empty)}
        blank = Piece(**parts, whole_is_yes_no=summary.is_yes_no)
        return cls(blank, summary, np.bincount(sample.arm) / len(sample), seed)

    def read(self, partition: Partition) -> Iterator[Batch]:
        roles, blank = self.summary.roles, self.blank
        arms = Reading(str(roles.treatment), "category", levels=blank.arm_names)
        readings = [each for each in self.summary.readings if each.column != arms.column]
        forms = [Override(r.column, decimal=r.decimal, date_order=r.date_order) for r in readings]
        columns = [*blank.columns, arms.column, blank.outcome_name]
        size = min(MOST_CHUNK_ROWS, MOST_CHUNK_CELLS // len(partition.names))
        for chunk in partition_chunks(
            partition, forms, [*readings, arms], self.summary.id_column, columns, size
        ):
            arm, outcome = self._arm(chunk), self._outcome(chunk)
            rows: Experiment = replace(
                blank,
                features=chunk.features[list(blank.features)],
                arm=arm,
                outcome=more_is_better(outcome, blank.is_yes_no, roles),
                propensity=self.shares[arm],
                ids=chunk.ids,
                extras=chunk.features[list(blank.extras)],
            ).take((arm >= 0) & ~np.isnan(outcome))
            dropped = len(arm) - len(rows)
            notes = (*chunk.notes, Note("Rows without an arm or an outcome, left out", dropped))
            hashes = tiebreak_of(rows.ids, self.seed)
            yield Batch(rows, hashes, is_held_out(hashes, self.seed), notes)

    def _arm(self, chunk: Chunk) -> Ints:
        column, names = self.summary.roles.treatment, self.blank.arm_names
        if unknown := [note for note in chunk.notes if note.column == column]:
            raise InputError(
                f"On row {unknown[0].lines[0]:,}, {quoted(column)} holds an arm other than "
                f"{listed(names)}, which is too rare to learn from. Remove or correct its rows."
            )
        codes = chunk.features[column].cat.codes.to_numpy(np.int8)
        blank = names.index(BLANK_ARM) if BLANK_ARM in names else -1
        return np.where(codes < 0, np.int8(blank), codes)

    def _outcome(self, chunk: Chunk) -> Floats:
        """In the file's own direction, and NaN where the row must be left out."""
        name, roles = self.blank.outcome_name, self.summary.roles
        column = chunk.features[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            success = require(str(roles.success), list(column.cat.categories), "outcome")
            column = (column == success).astype(float).where(column.notna())
        values = np.array(column, np.float64)
        was_zero = any(note.reason == BLANKS_AS_ZERO for note in self.summary.notes)
        if was_zero or roles.blank_outcome == "zero":
            values[np.isnan(values)] = 0
        if self.blank.is_yes_no and not is_yes_no(values[~np.isnan(values)]):
            raise InputError(
                f"The outcome {quoted(name)} is yes or no on nearly every row, but holds other "
                "numbers on a few. Correct those."
            )
        return values


def joined(pieces: list[Experiment]) -> Experiment:
    return replace(
        pieces[0],
        features=pd.concat([piece.features for piece in pieces], ignore_index=True),
        arm=np.concatenate([piece.arm for piece in pieces]),
        outcome=np.concatenate([piece.outcome for piece in pieces]),
        propensity=np.concatenate([piece.propensity for piece in pieces]),
        ids=pd.concat([piece.ids for piece in pieces], ignore_index=True),
        extras=pd.concat([piece.extras for piece in pieces], ignore_index=True),
    )
