"""Check what a caller of the public metric functions hands over."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError

# Chance alone never puts two arms' total weights this many standard errors apart.
IMPOSSIBLE_GAP = 6


def numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must hold numbers, with no text or blanks.") from error
    if array.ndim != 1:
        raise InputError(f"`{name}` must be one column, with a value for each row.")
    if not np.isfinite(array).all():
        raise InputError(f"`{name}` has blank or infinite values. Fill them or drop those rows.")
    return np.ascontiguousarray(array)


def treated_flags(values: ArrayLike) -> Flags:
    array = numbers(values, "treated")
    treated: Flags = array == 1
    if not (treated | (array == 0)).all():
        raise InputError("`treated` must be 1 or True for the offer, 0 or False for the control.")
    return treated


def arm_labels(values: ArrayLike, name: str) -> pd.Series:
    if np.ndim(values) != 1:
        raise InputError(f"`{name}` must be one column, with an arm's name for each row.")
    labels = pd.Series(np.asarray(values, dtype=object))
    if labels.isna().any():
        raise InputError(f"`{name}` has blanks. Name an arm for every row.")
    return labels


def require_same_length(**columns: Floats | Flags | Ints | pd.Series | None) -> None:
    lengths = {name: len(column) for name, column in columns.items() if column is not None}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"`{name}` has {length:,}" for name, length in lengths.items())
        raise InputError(f"Every column needs the same number of rows, but {found}.")


def inverse_propensity(propensity: ArrayLike, arm: Ints | Flags) -> Floats:
    """1 / each row's chance of the arm that it got."""
    chance = numbers(propensity, "propensity")
    require_same_length(treatment=arm, propensity=chance)
    if not ((chance > 0) & (chance < 1)).all():
        raise InputError("`propensity` must lie between 0 and 1, and be neither of them.")
    weight = 1 / chance
    # Each arm's weights add up to the same population, unless they mean something else.
    totals = np.bincount(arm, weight)
    variances = np.bincount(arm, weight**2)
    present = np.flatnonzero(totals)
    gaps = np.abs(np.subtract.outer(totals[present], totals[present]))
    errors = np.sqrt(np.add.outer(variances[present], variances[present]))
    if (gaps > IMPOSSIBLE_GAP * errors).any():
        raise InputError(
            "`propensity` does not fit the sizes of the arms. Give each row's chance of the arm "
            "that it got: for a control row, that is its chance of being in the control."
        )
    return weight
