"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A leading sign is harmless on a phone number or a plain negative, and those must stay as read.
WOULD_RUN = r"(?s)^(?:[=@\t\r]|[+-].*[^\p{L}\p{N} _.\-])"

Cells: TypeAlias = pa.Array | pa.ChunkedArray


def defuse(cells: Cells) -> tuple[Cells, int]:
    """Put an apostrophe before each cell that would run, and count them. Numbers pass through."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_string_view(cells.type):
        cells = cells.cast(pa.large_string())
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells, 0
    would_run = pc.match_substring_regex(cells, WOULD_RUN)
    changed = pc.sum(would_run, min_count=0).as_py()
    if changed:
        cells = pc.if_else(would_run, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    return cells, changed


def table_csv(frame: pd.DataFrame) -> bytes:
    """A small table for people to open. The byte-order mark tells Excel that it is UTF-8."""
    mixed = [name for name, dtype in frame.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
    typed = frame.astype(dict.fromkeys(mixed, "string"))
    table = pa.Table.from_pandas(typed, preserve_index=False)
    names, _ = defuse(pa.array(table.column_names, pa.string()))
    safe = pa.table([defuse(column)[0] for column in table.columns], names=names.to_pylist())
    text = safe.to_pandas(types_mapper=pd.ArrowDtype).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig")
