"""Refuses work that would not fit in memory, and says how much of it would."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from uplift_core.errors import InputError

GIB = 2**30
# The costs per row are estimates, and the rest of the machine must keep running.
USABLE_SHARE = 0.85
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller (cgroup v2 names none): the files of the limit and the use, and the page cache.
GROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def free_bytes() -> float:
    return USABLE_SHARE * float(min([psutil.virtual_memory().available, *_room_in_groups()]))


class TooLarge(InputError):
    """`sample` is the share of the rows that would fit, such as "30%", where it is known."""

    sample: str | None = None


def too_large(rows_that_fit: float, free: float, of_rows: int | None = None) -> InputError:
    """`of_rows` is the size of the whole, where it is known."""
    error = TooLarge(
        f"This would not fit in the {free / GIB:.1f} GiB of memory that is free: about "
        f"{int(float(f'{rows_that_fit:.2g}')):,} rows would. Close other programs, or load a "
        "random sample of the test."
    )
    error.sample = f"{max(math.floor(100 * rows_that_fit / of_rows), 1)}%" if of_rows else None
    return error


def _room_in_groups() -> Iterator[int]:
    """What is left under each limit on this process, such as a container's. psutil sees none."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller in GROUP_FILES:
            for group in (Path(own), *Path(own).parents):
                # A container may show only its own group, and a group without a limit says "max".
                with suppress(OSError, ValueError):
                    yield _room(GROUPS / controller / group.relative_to("/"), controller)


def _room(group: Path, controller: str) -> int:
    limit_file, use_file, cache_names = GROUP_FILES[controller]
    limit, used = (int((group / name).read_text()) for name in (limit_file, use_file))
    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    cache = sum(int(counts.get(name, 0)) for name in cache_names)
    return max(limit - used + cache, 0)
