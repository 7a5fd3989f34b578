"""A folder of Parquet files as one table, as Spark, Dask and warehouses export it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from uplift_core.errors import InputError
from uplift_core.reading.files import explaining_failure
from uplift_core.reading.grid import Block, Grid
from uplift_core.reading.lakehouse import refuse_lakehouse_table
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.parquet import raw_byte_columns, read_parquet
from uplift_core.reading.source import Part


@dataclass(frozen=True)
class Partition:
    """One file. `start` is the place of its first row in the table.

    constants   the columns that its folders name, as in offer=5%20off/part-0.parquet
    names       the table's columns
    raw_bytes   those that are left out of it
    """

    path: str
    start: int
    rows: int
    constants: dict[str, str]
    names: list[str]
    raw_bytes: frozenset[str] = frozenset()

    def grid(self) -> Grid:
        """Lines are counted through the whole table."""
        own = read_parquet(Part(self.path), self.raw_bytes)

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
    found = _parquet_files(root) if root.is_dir() else [root]
    refuse_lakehouse_table(root, found)
    partitions: list[Partition] = []
    start = 0
    for file, constants in zip(found, _named_by_folders(root, found), strict=True):
        part = Part(str(file))
        raw_bytes = partitions[0].raw_bytes if partitions else raw_byte_columns(part)
        grid = read_parquet(part, raw_bytes)
        if not grid.rows:
            continue
        names = list(dict.fromkeys([*grid.names, *constants]))
        expected = partitions[0].names if partitions else names
        if differing := sorted(set(names) ^ set(expected)):
            raise InputError(
                f"{quoted(file.relative_to(root))} does not have the columns of the files before "
                f"it: they differ in {listed(differing)}. Keep one table in the folder."
            )
        partitions.append(Partition(str(file), start, grid.rows, constants, expected, raw_bytes))
        start += grid.rows
    if not partitions:
        raise InputError(
            f"{Part(path).label} holds no Parquet rows. Give a file, or a folder of files whose "
            "names end in .parquet."
        )
    return partitions


def read_partitions(path: str) -> Grid:
    partitions = list_partitions(path)
    first = partitions[0].grid()

    def blocks() -> Iterator[Block]:
        for partition in partitions:
            yield from partition.grid().blocks()

    rows = sum(partition.rows for partition in partitions)
    return Grid(first.names, blocks, first.notes, first.stored_numbers, rows)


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


def _named_by_folders(root: Path, found: list[Path]) -> list[dict[str, str]]:
    """For each file, the cells that its Hive folders name. They stay text, so 007 is not 7."""
    if not root.is_dir():
        return [{}]
    from pyarrow import dataset, fs  # Slow to import, and only folders need it.

    paths = [file.relative_to(root).as_posix() for file in found]
    options = dataset.FileSystemFactoryOptions(partitioning=dataset.HivePartitioning.discover())
    factory = dataset.FileSystemDatasetFactory(
        fs.LocalFileSystem(), paths, dataset.ParquetFileFormat(), options
    )
    with explaining_failure(Part(str(root)), pa.ArrowException):
        names = factory.inspect(fragments=0).names
        hive = dataset.HivePartitioning(pa.schema([(name, pa.string()) for name in names]))
        keys = [dataset.get_partition_keys(hive.parse(path)) for path in paths]
    return [{name: cells[name] or "" for name in names if name in cells} for cells in keys]
