"""Opening a file: what format it is in, its unpacked bytes, and their encoding."""

import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import chardet

from uplift_core.data import limits
from uplift_core.data.names import vocabulary
from uplift_core.data.notes import listed, quoted
from uplift_core.errors import InputError

Format = Literal["text", "gzip", "zip", "workbook", "parquet", "partitions"]
SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "workbook",
}
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
ENCODINGS = vocabulary(
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1250 cp1251 cp1253 cp1254"
    " cp932 gb18030 cp949"
)
SAMPLE_BYTES = 2**18
# Workbooks and packed files hold about this many times their size.
USUAL_PACKING = 8
READING_ERRORS = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile)


def label(path: str) -> str:
    return quoted(Path(path).name)


@contextmanager
def explaining_failure(path: str, *library_errors: type[BaseException]) -> Iterator[None]:
    failures = READING_ERRORS + library_errors
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f'There is no file "{path}". Check its name and folder.') from error
    except failures as error:
        raise InputError(
            f"{label(path)} cannot be read ({str(error)[:200]}). It may be damaged, cut short or "
            "locked with a password. Save it again as CSV (UTF-8), Excel or Parquet."
        ) from error


def file_format(path: str) -> Format:
    """Judged by content, since exports often have the wrong extension."""
    found = _format_by_signature(path)
    with explaining_failure(path):
        if found != "zip":
            check_size(path, Path(path).stat().st_size)
            return found
        with zipfile.ZipFile(path) as archive:
            is_workbook = not WORKBOOK_MEMBERS.isdisjoint(archive.namelist())
            size = sum(member.file_size for member in archive.infolist())
        check_size(path, size, limits.MAX_WORKBOOK_BYTES if is_workbook else limits.MAX_BYTES)
        return "workbook" if is_workbook else "zip"


def likely_size(path: str) -> float:
    """In bytes of text, without reading the file."""
    found = _format_by_signature(path)
    if found == "partitions":
        return math.inf
    return Path(path).stat().st_size * (1 if found == "text" else USUAL_PACKING)


def _format_by_signature(path: str) -> Format:
    with explaining_failure(path):
        if not path:  # Path would take it for the current folder.
            raise FileNotFoundError
        if Path(path).is_dir():
            return "partitions"
        with Path(path).open("rb") as file:
            start = file.read(4)
    return SIGNATURES.get(start) or SIGNATURES.get(start[:2]) or "text"


def check_size(path: str, unpacked: int, most: int = limits.MAX_BYTES) -> None:
    if unpacked > most:
        raise InputError(
            f"{label(path)} holds more than the limit of {most // 2**30} GiB. "
            "Split it, or leave out columns that are not needed."
        )
    by_ratio = limits.MAX_PACKING_RATIO * Path(path).stat().st_size
    if unpacked > max(limits.FREELY_UNPACKED_BYTES, by_ratio):
        raise InputError(
            f"{label(path)} unpacks to over {limits.MAX_PACKING_RATIO} times its size, which is "
            "the limit. If it really is a table, unpack it and give the CSV file."
        )


class LimitedGzip(gzip.GzipFile):
    """A gzip file does not state its unpacked size, so that is checked as it is read."""

    def read(self, size: Any = -1) -> bytes:
        data = super().read(size)
        check_size(str(self.name), self.tell())
        return data


def open_bytes(path: str) -> IO[bytes] | io.BufferedIOBase:
    kind = file_format(path)
    if kind == "gzip":
        return LimitedGzip(path)
    if kind != "zip":
        return Path(path).open("rb")
    with explaining_failure(path, RuntimeError), zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not _is_clutter(name)]
        tables = [name for name in members if name.lower().endswith((".csv", ".tsv"))] or members
        if len(tables) != 1 or tables[0].lower().endswith((".xlsx", ".xls", ".parquet")):
            raise InputError(
                f"{label(path)} should hold one CSV file, but holds {listed(members) or 'none'}. "
                "Unpack it and give the file that you want."
            )
        return archive.open(tables[0])


def _is_clutter(member: str) -> bool:
    return member.endswith("/") or Path(member).name.startswith(".")


def encoding_of(path: str) -> str:
    guess = chardet.detect(_telling_bytes(path), include_encodings=ENCODINGS, compat_names=False)
    if guess["encoding"] is None:
        raise InputError(
            f"{label(path)} is not a table. Give a CSV file (plain, gzipped or zipped), an Excel "
            "workbook or a Parquet file."
        )
    return str(guess["encoding"])


def _telling_bytes(path: str) -> bytes:
    """Plain ASCII says nothing about the encoding, and the first accent may be far down."""
    with open_bytes(path) as file:
        start = file.read(SAMPLE_BYTES)
        if b"\0" in start:
            return start
        piece = start + file.readline(SAMPLE_BYTES)
        while piece and piece.isascii():
            piece = file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)
    return b"\n".join(line for line in piece.splitlines() if not line.isascii())
