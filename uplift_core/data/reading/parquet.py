"""A Parquet file, streamed."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.data.notes import Note
from uplift_core.data.reading import files, layout
from uplift_core.data.reading.grid import BLOCK_ROWS, Block, Grid, as_text


def read_parquet(path: str) -> Grid:
    with files.explaining_failure(path, pa.ArrowException), pa.OSFile(path) as file:
        schema = pq.ParquetFile(file).schema_arrow
    flat = [place for place, field in enumerate(schema) if _is_flat(field.type)]
    names, notes = layout.column_names([schema[place].name for place in flat])
    notes += (Note("Columns of lists, records or raw bytes, not read", len(schema) - len(flat)),)
    stored_numbers = frozenset(
        name for name, place in zip(names, flat, strict=True) if _has_fractions(schema[place].type)
    )

    def blocks() -> Iterator[Block]:
        rows = 0
        with files.explaining_failure(path, pa.ArrowException), pa.OSFile(path) as file:
            # Without a buffer's size, pyarrow reads a row group whole, however large it is.
            streamed = pq.ParquetFile(file, pre_buffer=False, buffer_size=2**16)
            for batch in streamed.iter_batches(BLOCK_ROWS):
                lines = np.arange(rows + 1, rows + batch.num_rows + 1, dtype=np.int32)
                rows += batch.num_rows
                yield Block([_cells(batch.column(place)) for place in flat], lines)

    return Grid(names, blocks, notes, stored_numbers)


def _is_flat(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or pa.types.is_fixed_size_binary(kind))


def _has_fractions(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _cells(column: pa.Array) -> pa.Array:
    if isinstance(column.type, pa.UuidType):  # Arrow would cast its sixteen bytes as they are.
        return pa.array([str(each or "") for each in column.to_pylist()], pa.string())
    return column.cast(pa.float64()) if pa.types.is_floating(column.type) else as_text(column)
