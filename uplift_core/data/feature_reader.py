"""Reads a feature of an audience, a block at a time, as the experiment read it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Ints
from uplift_core.errors import InputError
from uplift_core.reading import words
from uplift_core.reading.cells import Cells, code_type
from uplift_core.reading.column import BLANK_WORDS, categorical, gaps, stray_reason
from uplift_core.reading.forms import Parsed, parse
from uplift_core.reading.grid import Block, Grid
from uplift_core.reading.names import key
from uplift_core.reading.notes import Note, listed, quoted
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Override, Reading

STRAY_SHARE = 0.1
UNKNOWN_VALUES = "Values that the experiment did not have, read as blanks"


class FeatureReader:
    """Reads one feature from each block, keeping to the form that the file's evidence settles."""

    def __init__(self, grid: Grid, reading: Reading, given: Override) -> None:
        self.grid = grid
        self.reading = reading
        self.given = replace(given, kind=reading.kind)
        self.place = grid.names.index(given.column)
        self.codes = {_level_key(level): code for code, level in enumerate(reading.levels)}
        self.codes |= {key(level): code for code, level in enumerate(reading.levels)}

    def read(self, block: Block) -> tuple[np.ndarray | pd.Categorical, tuple[Note, ...]]:
        cells = block.columns[self.place]
        if self.reading.kind == "category":
            return self._categories(Cells.encode(cells), block.lines)
        distinct = Cells(cells) if self.reading.kind == "number" else Cells.encode(cells)
        values = self._parse(distinct.values)
        blank_word, stray = map(distinct.spread, gaps(distinct.values, values))
        if stray.sum() > max(1, STRAY_SHARE * len(block)):
            first = int(np.argmax(stray))
            raise InputError(
                f"In the experiment {quoted(self.reading.column)} held values such as "
                f"{listed(self.reading.examples)}, but the audience has {quoted(cells[first])} on "
                f"line {block.lines[first]}, and many like it. Export the column in the same way."
            )
        name = self.reading.column
        unreadable = Note.at(stray_reason(self.reading.kind), block.lines[stray], name)
        notes = Note(BLANK_WORDS, int(blank_word.sum()), name), unreadable
        return distinct.spread(values.astype(np.float32)), notes

    def _parse(self, cells: pa.Array) -> np.ndarray:
        parsed = parse(cells, self.reading.kind, self.given)
        if parsed.question:
            self._keep_form(self._search_for_evidence(parsed))
            return parse(cells, self.reading.kind, self.given).values
        self._keep_form(parsed)
        if self.reading.kind == "yes_no" and np.isnan(parsed.values).any():
            # A count that was never above one in the experiment is still a count.
            numbers = parse(cells, "number", self.given).values
            return np.where(np.isnan(parsed.values), numbers, parsed.values)
        return parsed.values

    def _search_for_evidence(self, doubtful: Parsed) -> Parsed:
        for block in self.grid.blocks():
            parsed = parse(pc.unique(block.columns[self.place]), self.reading.kind, self.given)
            if parsed.form:
                return parsed
        assert doubtful.question
        raise Unanswered(doubtful.question)

    def _keep_form(self, parsed: Parsed) -> None:
        setting = "date_order" if self.reading.kind == "date" else "decimal"
        if parsed.form:
            self.given = replace(self.given, **{setting: parsed.form})

    def _categories(self, cells: Cells, lines: Ints) -> tuple[pd.Categorical, tuple[Note]]:
        codes = np.array(
            [
                self.codes.get(key(text), self.codes.get(_level_key(text), -1))
                for text in cells.values.to_pylist()
            ],
            code_type(len(self.reading.levels)),
        )
        unseen = cells.spread((codes < 0) & ~words.is_among(cells.values, words.BLANKS))
        note = Note.at(UNKNOWN_VALUES, lines[unseen], self.reading.column)
        return categorical(cells.spread(codes), self.reading.levels), (note,)


def _level_key(text: str) -> str:
    """A spreadsheet drops the leading zeros of a code such as a postcode."""
    return key(text).lstrip("0") or "0" if text.strip().isdigit() else key(text)
