"""A Parquet file, streamed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from uplift_core import memory
from uplift_core.errors import InputError
from uplift_core.reading import files, layout, limits
from uplift_core.reading.grid import BLOCK_ROWS, LOST_DIGITS, Block, Grid, as_text
from uplift_core.reading.names import is_id_name
from uplift_core.reading.notes import Note, quoted
from uplift_core.reading.source import Part

PROBE_ROWS = 64
# A block is held several times over while it is converted, and an audience joins several blocks.
BLOCK_COPIES = 8
SHORT_TEXT_BYTES = 256
TIGHT_PACKING = 20
INDEX_BYTES = 4


def read_parquet(part: Part, raw_bytes: Collection[str] | None = None) -> Grid:
    """`raw_bytes` names the binary columns that hold no text, where that is known already."""
    with opened(part) as file:
        schema, metadata = file.schema_arrow, file.metadata
    skipped = raw_byte_columns(part) if raw_bytes is None else raw_bytes
    flat = [
        p for p, field in enumerate(schema) if _is_flat(field.type) and field.name not in skipped
    ]
    fields = [schema[place] for place in flat]
    names, notes = layout.column_names([field.name for field in fields])
    notes += (Note("Columns of lists, records or raw bytes, not read", len(schema) - len(flat)),)
    stored_numbers = frozenset(
        name for name, field in zip(names, fields, strict=True) if _has_fractions(field.type)
    )
    # Columns can be picked only by name. Those left out are never unpacked.
    wanted = [field.name for field in fields] if len(set(schema.names)) == len(schema) else None

    def blocks() -> Iterator[Block]:
        rows = 0
        for batch in _batches(part, metadata, wanted, BLOCK_ROWS):
            lines = np.arange(rows + 1, rows + batch.num_rows + 1, dtype=np.int32)
            rows += batch.num_rows
            columns = [batch.column(each) for each in wanted or flat]
            rounded = tuple(map(_lost_digits, names, columns))
            yield Block(list(map(_cells, columns)), lines, tuple(n for n in rounded if n.count))

    return Grid(names, blocks, notes, stored_numbers, metadata.num_rows)


@contextmanager
def opened(part: Part, **options: object) -> Iterator[pq.ParquetFile]:
    with files.explaining_failure(part, pa.ArrowException), pa.OSFile(part.path) as file:
        yield pq.ParquetFile(
            file,
            # Without a buffer's size, pyarrow reads a row group whole, however large it is.
            pre_buffer=False,
            buffer_size=2**16,
            # Nanoseconds end in 2262, and warehouses write "never" as 9999-12-31.
            coerce_int96_timestamp_unit="ms",
            **options,
        )


def raw_byte_columns(part: Part) -> frozenset[str]:
    """Older writers mark text as binary too, so the first rows decide."""
    with opened(part) as file:
        binary = [field.name for field in file.schema_arrow if _is_binary(field.type)]
        metadata = file.metadata
    if not binary:
        return frozenset()
    for batch in _batches(part, metadata, binary, PROBE_ROWS):
        columns = zip(batch.schema.names, batch.columns, strict=True)
        return frozenset(name for name, cells in columns if not _is_text(cells))
    return frozenset()


def _batches(
    part: Part, metadata: pq.FileMetaData, names: list[str] | None, rows: int
) -> Iterator[pa.RecordBatch]:
    """Refuses, before unpacking it, a batch whose text would not fit in memory."""
    room = min(memory.free_bytes() / BLOCK_COPIES, limits.MAX_COLUMN_BYTES)
    repeating = set()
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        chunks = [
            chunk
            for chunk in map(group.column, range(group.num_columns))
            if chunk.physical_type == "BYTE_ARRAY" and chunk.path_in_schema in (names or ())
        ]
        share = min(1, rows / max(group.num_rows, 1))
        sizes = {chunk.path_in_schema: share * chunk.total_uncompressed_size for chunk in chunks}
        _refuse_unpacking(part, sizes, min(rows, group.num_rows), room)
        repeating |= {chunk.path_in_schema for chunk in chunks if _may_repeat_long_text(chunk)}
    with opened(part, metadata=metadata, read_dictionary=sorted(repeating)) as file:
        for batch in file.iter_batches(rows, columns=names):
            columns = zip(batch.schema.names, batch.columns, strict=True)
            sizes = {name: _unpacked_text_bytes(cells) for name, cells in columns}
            _refuse_unpacking(part, sizes, batch.num_rows, room)
            yield batch


def _may_repeat_long_text(chunk: pq.ColumnChunkMetaData) -> bool:
    """A dictionary stores a value once, so such a chunk's stated size says little."""
    size, known = chunk.total_uncompressed_size, chunk.statistics
    is_short = known and known.has_min_max and len(known.min_raw + known.max_raw) < SHORT_TEXT_BYTES
    return bool(chunk.has_dictionary_page) and (
        not is_short
        or size < INDEX_BYTES * chunk.num_values
        or size > TIGHT_PACKING * chunk.total_compressed_size
    )


def _unpacked_text_bytes(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type):
        return 0 if pa.types.is_primitive(cells.type) else int(cells.nbytes)
    return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)


def _refuse_unpacking(part: Part, sizes: dict[str, float], rows: int, room: float) -> None:
    if (total := sum(sizes.values())) > room:
        raise InputError(
            f"{part.label} is packed so tightly that {rows:,} of its rows unpack to "
            f"{total / memory.GIB:,.1f} GiB, too much to work on in this machine's memory. "
            f"Its largest column is {quoted(max(sizes, key=sizes.__getitem__))}. Export the file "
            "without its long text."
        )


def _is_flat(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or pa.types.is_fixed_size_binary(kind))


def _is_binary(kind: pa.DataType) -> bool:
    values = kind.value_type if pa.types.is_dictionary(kind) else kind
    return values in (pa.binary(), pa.large_binary(), pa.binary_view())


def _is_text(cells: pa.Array) -> bool:
    try:
        as_text(cells)
    except pa.ArrowInvalid:
        return False
    return True


def _has_fractions(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _cells(column: pa.Array) -> pa.Array:
    if isinstance(column.type, pa.UuidType):  # Arrow would cast its sixteen bytes as they are.
        return pa.array([str(each or "") for each in column.to_pylist()], pa.string())
    if pa.types.is_floating(column.type):
        return column.cast(pa.float64())
    if pa.types.is_decimal(column.type) and column.type.scale > 0:
        return _without_trailing_zeros(as_text(column), column.type.scale)
    if _is_binary(column.type) and not _is_text(column):
        cells = (cell or b"" for cell in column.to_pylist())
        return pa.array([cell.decode(errors="backslashreplace") for cell in cells], pa.string())
    return as_text(column)


def _without_trailing_zeros(decimals: pa.Array, scale: int) -> pa.Array:
    """Warehouses give whole IDs a scale too. Arrow writes zero and tiny values as 0E-9 and 1E-8."""
    trimmed = pc.ascii_rtrim(pc.ascii_rtrim(decimals, "0"), ".")
    with_exponent = pc.if_else(pc.equal(decimals, f"0E-{scale}"), "0", decimals)
    return pc.if_else(pc.match_substring(decimals, "E"), with_exponent, trimmed)


def _lost_digits(name: str, column: pa.Array) -> Note:
    """pandas turns whole IDs into floats as soon as one is blank."""
    if not (pa.types.is_floating(column.type) and is_id_name(name)):
        return Note(LOST_DIGITS, 0, name)
    values = column.to_numpy(zero_copy_only=False)
    exact_below = 2.0 ** (np.finfo(values.dtype).nmant + 1)
    return Note(LOST_DIGITS, int((np.abs(values) >= exact_below).sum()), name, code="lost_digits")
