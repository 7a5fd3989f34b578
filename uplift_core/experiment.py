"""A validated experiment: what the reader hands to everything above it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError
from uplift_core.ids import customer_numbers
from uplift_core.outcome import Outcome

MAX_ARMS = 32


@dataclass(frozen=True, eq=False)
class Experiment:
    """One row a customer. Arms are integers here, and 0 is the control.

    features     float32 columns (NaN is a blank; a date is days since 1970) and categoricals,
                 under the file's own names
    arm          int8, an index into `arm_names`
    y            float64: the outcome's values, turned so that more is better
    propensity   each row's chance of the arm that it got; the arm's share in a plain test
    ids          text exactly as read or, with no ID column, row numbers from 1 named "row"
    extras       the file's other number, yes/no, date and category columns, typed like
                 `features`, for use as a value, a backtest's date or the user's own score
    control_is_untreated   False when the reference arm was itself an offer
    leaks        those of `extras` that were not known before the send
    groups       the same number, 0 or more, for rows that are not independent of each other;
                 None means that each row is its own group
    """

    features: pd.DataFrame
    arm: Ints
    y: Floats
    propensity: Floats
    arm_names: tuple[str, ...]
    outcome: Outcome
    ids: pd.Series
    extras: pd.DataFrame
    control_is_untreated: bool = True
    leaks: tuple[str, ...] = ()
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def offers(self) -> tuple[str, ...]:
        return self.arm_names[1:]

    @property
    def columns(self) -> pd.DataFrame:
        """The features and the extras together."""
        return pd.concat([self.features, self.extras], axis=1)

    def column(self, name: str) -> pd.Series:
        return self.features[name] if name in self.features else self.extras[name]

    def require_known_before(self, name: str, use: str) -> None:
        if name not in self.columns:
            raise InputError(f"There is no column {name!r} that can be used as {use}.")
        if name in self.leaks:
            raise InputError(
                f"{name!r} seems to have been recorded after the send, so as {use} it would "
                "promise a gain that cannot be had. If it was known before, put it back on the "
                "Data page or with --before-send."
            )

    def take(self, rows: Ints | Flags) -> "Experiment":
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            arm=self.arm[rows],
            y=self.y[rows],
            propensity=self.propensity[rows],
            ids=self.ids.iloc[rows].reset_index(drop=True),
            extras=self.extras.iloc[rows].reset_index(drop=True),
            groups=None if self.groups is None else self.groups[rows],
        )

    def grouped_by_id(self) -> "Experiment":
        """With the rows of each ID as a group. Each row without an ID is a group of its own."""
        groups = customer_numbers(self.ids)
        return self if groups.max() + 1 == len(self) else replace(self, groups=groups)


def share_of_own_arm(arm: Ints) -> Floats:
    """The propensity of a plain randomised test."""
    return (np.bincount(arm) / len(arm))[arm]
