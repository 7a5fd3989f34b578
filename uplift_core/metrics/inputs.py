"""Check what a caller of the public metric functions hands over."""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError
from uplift_core.metrics.propensity_checks import own_chances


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


def arms_from(treated: ArrayLike, control: Hashable | None) -> tuple[Ints, list[Any]]:
    """Each row's arm as a number, and the arms' labels with the control's first."""
    if control is None:
        try:
            return treated_flags(treated).view(np.int8), [0, 1]
        except InputError as error:
            raise InputError(f"{error} If it holds arms' labels, give `control`.") from None
    codes, found = arm_labels(treated, "treated").factorize()
    labels = found.tolist()
    if control not in labels or len(labels) < 2:
        raise InputError(
            f"`treated` needs the control {control!r} and at least one other arm. "
            f"It holds {', '.join(map(repr, labels[:10]))}."
        )
    order = sorted(range(len(labels)), key=lambda k: (labels[k] != control, str(labels[k])))
    return np.argsort(order)[codes], [labels[code] for code in order]


def scores_by_model(score: Any, arms: list[Any]) -> dict[Any, Any]:
    """A model that has no name is None. Names that are arms' are not taken for models'."""
    if not isinstance(score, pd.DataFrame | Mapping):
        return {None: score}
    names = list(score)
    if not names or len(set(names)) < len(names):
        raise InputError("`score` needs at least one column, and no name twice.")
    if isinstance(score, Mapping):
        return dict(score)
    if arms[0] in names:
        raise InputError(
            f"`score` has a column for the control, {arms[0]!r}. Give each offer's uplift, as "
            "`predict` does, or several models as a dict."
        )
    return {None: score} if set(names) & set(arms) else dict(score.items())


def scores_of_offer(scores: Any, offer: Hashable) -> Any:
    if not isinstance(scores, pd.DataFrame):
        return scores
    if offer not in scores.columns:
        raise InputError(
            f"`score` has no column for the offer {offer!r}. Give each row's arm as `treated`, "
            "with `control`, and leave out the rows of offers that have no scores."
        )
    return scores[offer]


def require_same_length(**columns: Floats | Flags | Ints | pd.Series | None) -> None:
    lengths = {name: len(column) for name, column in columns.items() if column is not None}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"`{name}` has {length:,}" for name, length in lengths.items())
        raise InputError(f"Every column needs the same number of rows, but {found}.")


def require_same_index(**given: object) -> None:
    """Neither pairing is safe otherwise: after `reset_index`, equal labels are not the same row."""
    indexes = {
        name: each.index
        for name, each in given.items()
        if isinstance(each, pd.Series | pd.DataFrame)
    }
    for (first, index), (second, other) in pairwise(indexes.items()):
        if len(index) == len(other) and not index.equals(other):
            raise InputError(
                f"`{first}` and `{second}` have different indexes, so their rows may be different "
                f"customers. To pair them by label, give `{second}.loc[{first}.index]`; to pair "
                f"them by position, `{second}.to_numpy()`."
            )


def inverse_propensity(propensity: ArrayLike, arm: Ints | Flags) -> Floats:
    """1 / each row's chance of the arm that it got."""
    chance = numbers(propensity, "propensity")
    require_same_length(treatment=arm, propensity=chance)
    return 1 / own_chances(chance, arm.astype(np.intp))
