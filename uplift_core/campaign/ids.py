"""Customers' IDs as text, and those that identify nobody."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags
from uplift_core.data.notes import Note, quoted
from uplift_core.data.reading.grid import flags
from uplift_core.data.reading.numbers import holds
from uplift_core.data.reading.workbook import LOST_DIGITS
from uplift_core.errors import InputError
from uplift_core.policy.blocks import Hashes, tiebreak_of

SPACES = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\ufeff"
NO_IDS = ("", "null", "n/a", "#n/a", "nan")
ROUNDED = r"^\s*[+-]?\d+([.,]\d+)?[eE]\+\d+\s*$"


def id_text(ids: pd.Series) -> pa.Array:
    text = pa.array(ids).cast(pa.string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def are_blank(ids: pa.Array) -> Flags:
    return flags(pc.is_in(pc.ascii_lower(pc.utf8_trim(ids, SPACES)), pa.array(NO_IDS)))


def fingerprints(ids: pa.Array, tiebreak: Hashes, seed: int) -> Hashes:
    """Equal for IDs that differ only by outer spaces. Most have none, and need no second hash."""
    trimmed = pc.utf8_trim(ids, SPACES)
    has_spaces = pc.not_equal(trimmed, ids)
    prints = tiebreak.copy()
    prints[flags(has_spaces)] = tiebreak_of(trimmed.filter(has_spaces).to_pandas(), seed)
    return prints


def refuse_rounded(ids: pa.Array, where: str, notes: Sequence[Note] = ()) -> None:
    """`notes` are the reader's on the ID column."""
    rounded = ids.filter(pc.match_substring_regex(ids, ROUNDED)) if holds(ids, b"+") else []
    if len(rounded) or any(note.count and note.reason == LOST_DIGITS for note in notes):
        example = f", such as {quoted(rounded[0])}" if len(rounded) else ""
        raise InputError(
            f"{where} has IDs that a spreadsheet has rounded{example}, so they no longer identify "
            "anyone. Export the file again, with the IDs as text."
        )
