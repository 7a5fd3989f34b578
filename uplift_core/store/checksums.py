"""Checksums of files that never change. Without them a flipped bit is read as another number."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from uplift_core.store.folder import Folder, damaged

CHECKSUMS = "checksums"
BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Checksums:
    crc32: dict[str, int]


def seal(folder: Folder) -> None:
    """Note the checksum of every file that the folder holds now."""
    files = sorted(path for path in folder.path.rglob("*") if path.is_file())
    sums = {path.relative_to(folder.path).as_posix(): _crc32(path) for path in files}
    folder.write(CHECKSUMS, Checksums(sums))


def require_intact(folder: Folder, prefix: str = "") -> None:
    """Check the sealed files whose names start with `prefix`. A draft has none yet."""
    sealed = folder.find(CHECKSUMS, Checksums) or Checksums({})
    for name, expected in sealed.crc32.items():
        if name.startswith(prefix):
            path = folder.file(name)
            if not path.is_file() or _crc32(path) != expected:
                raise damaged(path)


def _crc32(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum
