"""The Python learners' dates as days before the send, by the rule that projects use.

A learner is fitted on dates as they are. Later rows have theirs moved back to that calendar.
"""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats
from uplift_core.data.calendars import (
    WEEK,
    Calendar,
    are_real,
    as_date,
    day_number,
    in_order,
    moved,
)
from uplift_core.data.send_day import read_day
from uplift_core.errors import InputError
from uplift_core.models.encoding import as_numbers, holds_dates

Columns = dict[str, Floats]
NEAREST_DATES = 8
SAY_WHICH_DAY = 'Give the day that these rows are for, as in predict(X, sent="2025-03-31").'


@dataclass(frozen=True, eq=False)
class TrainingDates:
    """`columns` are a Calendar's, and `sent` the day of the send if it was given."""

    columns: Columns
    sent: int | None

    @classmethod
    def fit(cls, columns: Columns, sent: Any, rows: int) -> "TrainingDates":
        """Where rows have send days of their own, moves `columns` in place to the middle one."""
        if sent is None:
            return cls(in_order(columns), None)
        days = send_days(sent, rows)
        middle = int(np.quantile(days, 0.5, method="lower"))
        _move(columns, middle - days)
        return cls(in_order(columns), middle)

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.columns, self.sent)

    @property
    def day(self) -> date | None:
        day = self.calendar.day
        return None if day is None else as_date(day)

    def move_back(self, columns: Columns, sent: Any, rows: int) -> None:
        """In place. A column that is all blank may have lost its type, and so be missing."""
        columns = {name: columns.get(name, np.full(rows, np.nan)) for name in self.columns}
        if not any(are_real(days).any() for days in columns.values()):
            return
        calendar, today = self.calendar, day_number(date.today())
        if sent is None:
            placed = calendar.place(in_order(columns), None, today)
            # Rows of the test's own time, such as a fold of it, must not depend on their company.
            if placed.gap <= _slack(calendar):
                return
            if placed.rivals:
                raise InputError(f"The dates in X do not settle its day. {SAY_WHICH_DAY}")
            _move(columns, -placed.gap)
            return
        days = send_days(sent, rows)
        latest = int(days.max())
        _move(columns, latest - days)
        placed = calendar.place(in_order(columns), latest, today)
        if any(rival.doubts == "test" for rival in placed.rivals):
            raise InputError(
                "The dates that this model was fitted on do not settle the day of their send. "
                'Fit it with that day, as in fit(X, y, treatment, sent="2025-03-31").'
            )
        if placed.rivals:
            raise InputError(
                f"X has dates after {as_date(latest)} in columns that were in the past when the "
                "model was fitted. Correct `sent`, or those dates."
            )
        _move(columns, -placed.gap)


@dataclass(frozen=True, eq=False)
class UnrecordedDates:
    """For a file from version 0.1, which did not keep its dates.

    `latest` is the largest value that it shows of each feature; `sent` is from the user.
    """

    latest: dict[str, float] = field(default_factory=dict)
    sent: int | None = None

    @property
    def day(self) -> date | None:
        return None if self.sent is None else as_date(self.sent)

    def move_back(self, columns: Columns, sent: Any, rows: int) -> None:
        if sent is not None and self.sent is not None:
            _move(columns, self.sent - send_days(sent, rows))
            return
        # A twentieth, since a forest's last cut lies a little short of the latest date.
        are_later = (
            np.mean(are_real(days) & (days > self.latest.get(name, np.inf) + WEEK)) > 0.05
            for name, days in columns.items()
            if len(days)
        )
        if columns and (sent is not None or any(are_later)):
            raise InputError(
                "This model was saved without the day of its test's send, which later dates need. "
                f"Fit it again, or open it with load_model(path, sent=THAT_DAY). {SAY_WHICH_DAY}"
            )


def send_days(sent: Any, rows: int) -> Floats:
    """From one day, or a column with a day for each row."""
    if isinstance(sent, str):
        sent = read_day(sent)
    column = pd.Series(sent if np.ndim(sent) else [sent], name="sent")
    if not holds_dates(column) or not are_real(days := np.floor(as_numbers(column))).all():
        raise InputError('`sent` must be a day such as "2025-03-31", or a date for every row.')
    if np.ndim(sent) and len(days) != rows:
        raise InputError(f"sent has {len(days):,} rows, but the features have {rows:,}.")
    return np.asarray(days)


def _slack(calendar: Calendar) -> float:
    """How much later other rows of the same test may by chance seem, where dates lie thin."""
    if calendar.anchor is None:
        return WEEK
    column, day = calendar.anchor
    nearest = np.sort(np.abs(calendar.dates[column] - day))[:NEAREST_DATES]
    return max(WEEK, float(nearest[-1]))


def _move(columns: Columns, by: Floats | int) -> None:
    for days in columns.values():
        days[:] = moved(days, by)
