"""Which columns describe a customer as they were before the send."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data import names
from uplift_core.data.checks.leaks import find_leaks
from uplift_core.data.guessing import distinct_share
from uplift_core.data.notes import quoted
from uplift_core.data.reading.layout import UNNAMED
from uplift_core.data.roles import Roles
from uplift_core.data.send_day import is_send_name
from uplift_core.data.table import Table
from uplift_core.errors import InputError

FREE_TEXT = "Free text or an ID: it has too many different values to learn from."
ID_LIKE = "It looks like an ID or a row number, which says nothing about a customer."
SEND_DAY = "It holds the day of the send."
UNSETTLED = "It is not yet settled how to read it."
INDEX_NAME = re.compile(rf"{UNNAMED} \d+|unnamed: \d+|index|row|__index_level_\d+__")
PROBE_ROWS = 1_000


@dataclass(frozen=True)
class FeatureChoice:
    """`unusable` and `leaks` give each column's reason. `put_back` only look like leaks."""

    features: list[str]
    unusable: dict[str, str]
    leaks: dict[str, str]
    put_back: list[str]

    @property
    def unsettled(self) -> list[str]:
        return [name for name, reason in self.unusable.items() if reason == UNSETTLED]


def choose_features(
    table: Table, roles: Roles, frame: pd.DataFrame, arm: Ints, outcome: Floats
) -> FeatureChoice:
    unusable = _unusable_columns(table, roles, frame)
    candidates = [name for name in frame if name not in unusable]
    suspects = find_leaks(frame[candidates], arm, outcome)
    vouched = (*(roles.features or ()), *roles.before_send, *roles.strata)
    leaks = {name: reason for name, reason in suspects.items() if name not in vouched}
    features = [name for name in candidates if name not in leaks]
    return FeatureChoice(features, unusable, leaks, [name for name in suspects if name in vouched])


def _unusable_columns(table: Table, roles: Roles, frame: pd.DataFrame) -> dict[str, str]:
    """The reason for each column that is left out for what it is, or on the user's word."""
    left_out = {}
    for name, column in table.columns.items():
        if name in (roles.treatment, roles.outcome, roles.id):
            continue
        if name == roles.sent or (column.reading.kind == "date" and is_send_name(name)):
            left_out[name] = SEND_DAY
        elif reason := _by_choice(name, roles):
            left_out[name] = reason
        elif column.values is None and column.question:
            left_out[name] = UNSETTLED
        elif column.values is None and name in (roles.features or ()):
            raise InputError(
                f"{quoted(name)} has too many different values to be a feature. Group them, leave "
                "the column out, or have it read as a category or a number."
            )
        elif column.values is None:
            left_out[name] = FREE_TEXT
        elif _is_constant(frame[name]):
            left_out[name] = "It is the same on every row."
        elif name not in (*(roles.features or ()), *roles.before_send) and _is_id(table, name):
            left_out[name] = ID_LIKE
    return left_out


def _by_choice(name: str, roles: Roles) -> str | None:
    if name == roles.propensity:
        return "It holds the chance of assignment."
    if name in roles.scores:
        return "It is your own score or rule."
    if name in roles.after_send:
        return "You said that it was recorded after the send."
    if name in roles.exclude:
        return "You left it out."
    if roles.features is not None and name not in roles.features:
        return "It is not among the features that you chose."
    return None


def _is_constant(column: pd.Series) -> bool:
    return all(part.nunique(dropna=False) <= 1 for part in (column[:PROBE_ROWS], column))


def _is_id(table: Table, name: str) -> bool:
    column = table.columns[name]
    if column.reading.kind != "number" or not isinstance(column.values, np.ndarray):
        return False
    start = column.values[:PROBE_ROWS]
    if (start != np.floor(start)).any():
        return False
    if names.is_id_name(name) or INDEX_NAME.fullmatch(names.key(name)):
        return distinct_share(table, name) > 0.5
    return len(start) > 20 and bool((np.diff(start) == 1).all())
