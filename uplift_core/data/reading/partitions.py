"""A folder of Parquet files as one table, as Spark, Dask and warehouses export it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.data.notes import listed, quoted
from uplift_core.data.reading import files
from uplift_core.data.reading.grid import Block, Grid
from uplift_core.data.reading.parquet import read_parquet
from uplift_core.errors import InputError

BLANK_FOLDER = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Partition:
    """One file. `start` is the place of its first row in the table.

    constants   the columns that its folders name, as in offer=5%20off/part-0.parquet
    names       the table's columns
    """

    path: str
    start: int
    rows: int
    constants: dict[str, str]
    names: list[str]

    def grid(self) -> Grid:
        """Lines are counted through the whole table."""
        own = read_parquet(self.path)

        def blocks() -> Iterator[Block]:
            for block in own.blocks():
                cells = {name: pa.repeat(text, len(block)) for name, text in self.constants.items()}
                cells.update(zip(own.names, block.columns, strict=True))
                lines = self.start + block.lines.astype(np.int64)
                yield Block([cells[name] for name in self.names], lines)

        return Grid(self.names, blocks, own.notes, own.stored_numbers)


@dataclass(frozen=True)
class Partitioned:
    """What a project keeps to know the table again. The digest is of its files' sizes."""

    rows: int
    digest: str

    @classmethod
    def of(cls, partitions: list[Partition]) -> "Partitioned":
        sizes = [(each.rows, Path(each.path).stat().st_size, each.constants) for each in partitions]
        digest = hashlib.sha256(repr(sizes).encode()).hexdigest()[:16]
        return cls(sum(each.rows for each in partitions), digest)


def list_partitions(path: str) -> list[Partition]:
    """Those that hold rows, in the order of their names. A lone Parquet file is one partition."""
    root = Path(path).resolve()
    partitions: list[Partition] = []
    start = 0
    for file in _parquet_files(root) if root.is_dir() else [root]:
        with files.explaining_failure(str(file), pa.ArrowException), pa.OSFile(str(file)) as opened:
            rows = pq.ParquetFile(opened).metadata.num_rows
        if not rows:
            continue
        constants = _named_by_folders(file.relative_to(root))
        names = list(dict.fromkeys([*read_parquet(str(file)).names, *constants]))
        expected = partitions[0].names if partitions else names
        if differing := sorted(set(names) ^ set(expected)):
            raise InputError(
                f"{quoted(file.relative_to(root))} does not have the columns of the files before "
                f"it: they differ in {listed(differing)}. Keep one table in the folder."
            )
        partitions.append(Partition(str(file), start, rows, constants, expected))
        start += rows
    if not partitions:
        raise InputError(
            f"{files.label(path)} holds no Parquet rows. Give a file, or a folder of files whose "
            "names end in .parquet."
        )
    return partitions


def read_partitions(path: str) -> Grid:
    partitions = list_partitions(path)
    first = partitions[0].grid()

    def blocks() -> Iterator[Block]:
        for partition in partitions:
            yield from partition.grid().blocks()

    return Grid(first.names, blocks, first.notes, first.stored_numbers)


def _parquet_files(root: Path) -> list[Path]:
    """Writers keep their markers and unfinished files under names that start with . or _."""
    found = [
        file
        for file in sorted(root.rglob("*.parquet"))
        if file.is_file()
        and not any(part.startswith((".", "_")) for part in file.relative_to(root).parts)
    ]
    if outside := [file.name for file in found if not file.resolve().is_relative_to(root)]:
        raise InputError(f"{listed(outside)} links to a file outside its folder. Copy it in.")
    return found


def _named_by_folders(file: Path) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in file.parent.parts if "=" in folder)
    return {unquote(name): "" if text == BLANK_FOLDER else unquote(text) for name, text in pairs}
