"""A validated experiment: what the reader hands to everything above it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.errors import InputError

MAX_ARMS = 32


@dataclass(frozen=True, eq=False)
class Experiment:
    """One row a customer. Arms are integers here, and 0 is the control.

    features     float32 columns (NaN is a blank; a date is days since 1970) and categoricals,
                 under the file's own names
    arm          int8, an index into `arm_names`
    outcome      float64, turned so that more is better: where `lower_is_better`, a yes/no
                 outcome Y is held as 1 - Y and a numeric one as -Y
    propensity   each row's chance of the arm that it got; the arm's share in a plain test
    ids          text exactly as read or, with no ID column, row numbers from 1 named "row"
    extras       the file's other number, yes/no, date and category columns, typed like
                 `features`, for use as a value, a backtest's date or the user's own score
    control_is_untreated   False when the reference arm was itself an offer
    leaks        those of `extras` that were not known before the send
    """

    features: pd.DataFrame
    arm: Ints
    outcome: Floats
    propensity: Floats
    arm_names: tuple[str, ...]
    outcome_name: str
    ids: pd.Series
    extras: pd.DataFrame
    lower_is_better: bool = False
    control_is_untreated: bool = True
    leaks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def offers(self) -> tuple[str, ...]:
        return self.arm_names[1:]

    @cached_property
    def is_yes_no(self) -> bool:
        return is_yes_no(self.outcome)

    @property
    def is_negated(self) -> bool:
        """Whether the outcome is a bad amount, held with its sign turned."""
        return self.lower_is_better and not self.is_yes_no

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
            outcome=self.outcome[rows],
            propensity=self.propensity[rows],
            ids=self.ids.iloc[rows].reset_index(drop=True),
            extras=self.extras.iloc[rows].reset_index(drop=True),
        )


def is_yes_no(outcome: Floats) -> bool:
    return bool(((outcome == 0) | (outcome == 1)).all())


def share_of_own_arm(arm: Ints) -> Floats:
    """The propensity of a plain randomised test."""
    return (np.bincount(arm) / len(arm))[arm]
