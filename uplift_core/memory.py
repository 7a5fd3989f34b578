"""Refuses work that would not fit in memory, and says how much of it would."""

import math

import psutil

from uplift_core.errors import InputError

GIB = 2**30
# The costs per row are estimates, and the rest of the machine must keep running.
USABLE_SHARE = 0.85


def free_bytes() -> float:
    return USABLE_SHARE * float(psutil.virtual_memory().available)


def too_large(rows_that_fit: float, free: float, of_rows: int | None = None) -> InputError:
    """`of_rows` is the size of the whole, where it is known."""
    share = "SHARE" if of_rows is None else f"{max(math.floor(100 * rows_that_fit / of_rows), 1)}%"
    return InputError(
        f"This would not fit in the {free / GIB:.1f} GiB of memory that is free: about "
        f"{int(float(f'{rows_that_fit:.2g}')):,} rows would. Use a random sample, on the Data page "
        f"or with --sample {share}, or close other programs."
    )
