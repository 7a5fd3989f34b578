"""Opening a file: what format it is in, and its unpacked bytes."""

import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from uplift_core.errors import OUT_OF_MEMORY, InputError
from uplift_core.reading import limits
from uplift_core.reading.notes import listed
from uplift_core.reading.source import Part

Format = Literal["text", "gzip", "zip", "workbook", "parquet", "partitions"]
SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "workbook",
}
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Workbooks and packed files hold about this many times their size.
USUAL_PACKING = 8
LEAST_CELL_BYTES = 2
READING_ERRORS = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile)


@contextmanager
def explaining_failure(part: Part, *library_errors: type[BaseException]) -> Iterator[None]:
    failures = READING_ERRORS + library_errors
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f'There is no file "{part.path}". Check its name and folder.') from error
    except MemoryError as error:
        raise InputError(OUT_OF_MEMORY) from error
    except failures as error:
        raise InputError(
            f"{part.label} cannot be read ({str(error)[:200]}). It may be damaged, cut short or "
            "locked with a password. Save it again as CSV (UTF-8), Excel or Parquet."
        ) from error


def file_format(part: Part) -> Format:
    """Judged by content, since exports often have the wrong extension."""
    found = _format_by_signature(part)
    with explaining_failure(part):
        if found != "zip":
            check_size(part, Path(part.path).stat().st_size)
            return found
        with zipfile.ZipFile(part.path) as archive:
            is_workbook = not WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
            size = sum(member.file_size for member in archive.infolist())
        check_size(part, size, limits.MAX_WORKBOOK_BYTES if is_workbook else limits.MAX_BYTES)
        return "workbook" if is_workbook else "zip"


def likely_size(path: str) -> float:
    """In bytes of text, without reading the file."""
    part = Part(path)
    found = _format_by_signature(part)
    if found == "partitions":
        return math.inf
    size = Path(path).stat().st_size * (1 if found == "text" else USUAL_PACKING)
    if found == "parquet":
        # Damage is for the reader to report.
        with suppress(OSError, pa.ArrowException), pa.OSFile(path) as file:
            metadata = pq.read_metadata(file)
            return max(size, LEAST_CELL_BYTES * int(metadata.num_rows * metadata.num_columns))
    return size


def _format_by_signature(part: Part) -> Format:
    with explaining_failure(part):
        if not part.path:  # Path would take it for the current folder.
            raise FileNotFoundError
        if Path(part.path).is_dir():
            return "partitions"
        with Path(part.path).open("rb") as file:
            start = file.read(4)
    return SIGNATURES.get(start) or SIGNATURES.get(start[:2]) or "text"


def check_size(part: Part, unpacked: int, most: int = limits.MAX_BYTES) -> None:
    if unpacked > most:
        raise InputError(
            f"{part.label} holds more than the limit of {most // 2**30} GiB. "
            "Split it, or leave out columns that are not needed."
        )
    by_ratio = limits.MAX_PACKING_RATIO * Path(part.path).stat().st_size
    if unpacked > max(limits.FREELY_UNPACKED_BYTES, by_ratio):
        raise InputError(
            f"{part.label} unpacks to over {limits.MAX_PACKING_RATIO} times its size, which is "
            "the limit. If it really is a table, unpack it and give the CSV file."
        )


class LimitedGzip(gzip.GzipFile):
    """A gzip file does not state its unpacked size, so that is checked as it is read."""

    def __init__(self, part: Part) -> None:
        super().__init__(part.path)
        self.part = part

    def read(self, size: Any = -1) -> bytes:
        data = super().read(size)
        check_size(self.part, self.tell())
        return data


def open_bytes(part: Part) -> IO[bytes] | io.BufferedIOBase:
    kind = file_format(part)
    if kind == "gzip":
        return LimitedGzip(part)
    if kind != "zip":
        return Path(part.path).open("rb")
    with explaining_failure(part, RuntimeError), zipfile.ZipFile(part.path) as archive:
        members = [name for name in archive.namelist() if not _is_clutter(name)]
        tables = [name for name in members if name.lower().endswith((".csv", ".tsv"))] or members
        if len(tables) != 1 or tables[0].lower().endswith((".xlsx", ".xls", ".parquet")):
            raise InputError(
                f"{part.label} should hold one CSV file, but holds {listed(members) or 'none'}. "
                "Unpack it and give the file that you want."
            )
        return archive.open(tables[0])


def _is_clutter(member: str) -> bool:
    return member.endswith("/") or Path(member).name.startswith(".")
