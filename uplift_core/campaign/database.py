"""DuckDB, for the joins and sorts that may not fit in memory, and how it compares IDs."""

import glob
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from uplift_core.campaign.ids import SPACES
from uplift_core.compiled import thread_count
from uplift_core.errors import InputError

Database = duckdb.DuckDBPyConnection
MEGABYTES_A_THREAD = 300
MOST_THREADS = 2
BATCH_ROWS = 250_000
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
def connect(
    scratch: Path, n_jobs: int | None = None, **views: Sequence[Path]
) -> Iterator[Database]:
    """`views` are Parquet files, by the name that queries know them by."""
    threads = min(thread_count(n_jobs), MOST_THREADS)
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{threads * MEGABYTES_A_THREAD}MB",
        # Databases that shared a folder would overwrite each other's files.
        "temp_directory": str(scratch / f"spill-{secrets.token_hex(8)}"),
        "threads": threads,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
    }
    with duckdb.connect(config=settings) as database:
        database.execute("SET enable_progress_bar = false")
        database.execute(MACROS)
        try:
            for name, files in views.items():
                # DuckDB reads a path as a pattern, and a folder called a=b as a column.
                patterns = [glob.escape(str(path)) for path in files]
                database.read_parquet(patterns, hive_partitioning=False).create_view(name)
            yield database
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise InputError(
                f"The campaign's files could not be read or written ({str(error)[:200]}). "
                "Check that the disk has room, and make the list again."
            ) from error


def batches(database: Database, query: str) -> Iterator[pa.RecordBatch]:
    yield from database.sql(query).to_arrow_reader(BATCH_ROWS)
