"""Refusing tables whose folders keep the Parquet files of deleted and outdated rows."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from uplift_core.errors import InputError
from uplift_core.reading.notes import quoted

LOG_FOLDERS = {"_delta_log": "a Delta", ".hoodie": "a Hudi"}
ICEBERG_VERSION = re.compile(r"(v\d+|\d+-.*)\.metadata\.json(\.gz)?|v\d+\.gz\.metadata\.json")


def refuse_lakehouse_table(named: Path, files: Collection[Path]) -> None:
    """`files` are those to be read. The table may be `named`, or lie above or below it."""
    for folder in sorted({folder for file in files for folder in file.parents}):
        if kind := _table_kind(folder):
            subject = quoted(named.name)
            if folder != named:
                relation = "holds" if folder.is_relative_to(named) else "is part of"
                subject = f"{subject} {relation} {quoted(folder.name)}, which"
            raise InputError(
                f"{subject} is {kind} table. Its files still hold customers who were deleted, and "
                "old versions of rows. Export the table's current rows as Parquet or CSV to "
                "another folder, and give that."
            )


def _table_kind(folder: Path) -> str | None:
    # A folder above the user's own may be closed to them.
    with suppress(OSError):
        for log, kind in LOG_FOLDERS.items():
            if (folder / log).is_dir():
                return kind
        with os.scandir(folder / "metadata") as entries:
            if any(ICEBERG_VERSION.fullmatch(entry.name) for entry in entries):
                return "an Iceberg"
    return None
