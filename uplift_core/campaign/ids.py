"""IDs that a spreadsheet has rounded, which identify nobody."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.errors import InputError
from uplift_core.reading.notes import Note, quoted
from uplift_core.reading.numbers import holds
from uplift_core.reading.workbook import LOST_DIGITS

ROUNDED = r"^\s*[+-]?\d+([.,]\d+)?[eE]\+\d+\s*$"


def refuse_rounded(ids: pa.Array, where: str, notes: Sequence[Note] = ()) -> None:
    """`notes` are the reader's on the ID column."""
    rounded = ids.filter(pc.match_substring_regex(ids, ROUNDED)) if holds(ids, b"+") else []
    if len(rounded) or any(note.count and note.reason == LOST_DIGITS for note in notes):
        example = f", such as {quoted(rounded[0])}" if len(rounded) else ""
        raise InputError(
            f"{where} has IDs that a spreadsheet has rounded{example}, so they no longer identify "
            "anyone. Export the file again, with the IDs as text."
        )
