"""DuckDB, for the joins and sorts that may not fit in memory, and how it compares IDs."""

import glob
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa
from duckdb.func import PythonUDFType
from duckdb.sqltypes import VARCHAR

from uplift_core.errors import InputError
from uplift_core.ids import SAMPLE_IDS, case_matters, id_keys, loose_keys, tidied
from uplift_core.parallel import thread_count

Database = duckdb.DuckDBPyConnection
MEGABYTES_A_THREAD = 300
MOST_THREADS = 2
BATCH_ROWS = 250_000


@contextmanager
def connect(
    scratch: Path, n_jobs: int | None = None, **views: Sequence[Path]
) -> Iterator[Database]:
    """`views` are Parquet files with a column `id`, by the name that queries know them by.

    Queries can call the rule for IDs: `tidy(id)`, `id_key(id)` and `loose(id)`.
    """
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
        try:
            for name, files in views.items():
                # DuckDB reads a path as a pattern, and a folder called a=b as a column.
                patterns = [glob.escape(str(path)) for path in files]
                database.read_parquet(patterns, hive_partitioning=False).create_view(name)
            if views:
                _lend_id_rule(database, next(iter(views)))
            yield database
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            raise InputError(
                f"The campaign's files could not be read or written ({str(error)[:200]}). "
                "Check that the disk has room, and make the list again."
            ) from error


def _lend_id_rule(database: Database, view: str) -> None:
    """The view's IDs settle whether case matters."""
    sample = database.table(view).select("id").limit(SAMPLE_IDS).to_arrow_table()
    keep_case = case_matters(sample["id"])
    functions = {
        "tidy": tidied,
        "id_key": lambda ids: id_keys(ids, keep_case),
        "loose": lambda ids: loose_keys(ids, keep_case),
    }
    for name, function in functions.items():
        database.create_function(name, function, [VARCHAR], VARCHAR, type=PythonUDFType.ARROW)


def batches(database: Database, query: str) -> Iterator[pa.RecordBatch]:
    yield from database.sql(query).to_arrow_reader(BATCH_ROWS)
