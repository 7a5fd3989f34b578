"""DuckDB, for the joins and sorts that may not fit in memory, and how it compares IDs."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.compiled import thread_count
from uplift_core.data.notes import Note, quoted
from uplift_core.data.reading.workbook import LOST_DIGITS
from uplift_core.errors import InputError

Database = duckdb.DuckDBPyConnection
MEMORY = "700MB"
# Each thread needs memory of its own.
MOST_THREADS = 4
BATCH_ROWS = 250_000
SPACES = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\ufeff"
ROUNDED = r"^\s*[+-]?\d+([.,]\d+)?[eE]\+\d+\s*$"
# `loose` is what survives a trip through a spreadsheet or another system. Trimming is slow,
# so each macro first asks whether there can be anything to trim.
MACROS = rf"""
    CREATE MACRO tidy(id) AS
        if(ascii(id) BETWEEN 33 AND 126 AND ascii(right(id, 1)) BETWEEN 33 AND 126,
           id, trim(id, '{SPACES}'));
    CREATE MACRO whole(id) AS if(ends_with(id, '0'), regexp_replace(id, '[.,]0+$', ''), id);
    CREATE MACRO bare(id) AS if(ascii(id) > ascii('0'), id, ltrim(id, '''+0'));
    CREATE MACRO loose(id) AS bare(whole(lower(tidy(id))));
"""


@contextmanager
def connect(scratch: Path) -> Iterator[Database]:
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY,
        "temp_directory": str(scratch / "spill"),
        "threads": min(thread_count(None), MOST_THREADS),
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
    }
    with duckdb.connect(config=settings) as database:
        database.execute("SET enable_progress_bar = false")
        database.execute(MACROS)
        try:
            yield database
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise InputError(
                f"The campaign's files could not be read or written ({str(error)[:200]}). "
                "Check that the disk has room, and make the list again."
            ) from error


def view_of(database: Database, name: str, files: Sequence[Path]) -> None:
    # DuckDB reads a path as a pattern, and a folder called a=b as a column.
    patterns = [glob.escape(str(path)) for path in files]
    database.read_parquet(patterns, hive_partitioning=False).create_view(name)


def batches(database: Database, query: str) -> Iterator[pa.RecordBatch]:
    yield from database.sql(query).to_arrow_reader(BATCH_ROWS)


def id_text(ids: pd.Series) -> pa.Array:
    text = pa.array(ids).cast(pa.string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def refuse_rounded(ids: pa.Array, where: str, notes: Sequence[Note] = ()) -> None:
    """`notes` are the reader's on the ID column."""
    rounded = ids.filter(pc.match_substring_regex(ids, ROUNDED))
    if len(rounded) or any(note.count and note.reason == LOST_DIGITS for note in notes):
        example = f", such as {quoted(rounded[0])}" if len(rounded) else ""
        raise InputError(
            f"{where} has IDs that a spreadsheet has rounded{example}, so they no longer identify "
            "anyone. Export the file again, with the IDs as text."
        )
