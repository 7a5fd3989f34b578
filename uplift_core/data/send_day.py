"""The day of a test's send, by which its dates become days before the send."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from uplift_core.arrays import Flags
from uplift_core.data.calendars import (
    FUTURE_WORDS,
    PAST_WORDS,
    Calendar,
    are_real,
    as_date,
    day_number,
    in_order,
    moved,
)
from uplift_core.errors import InputError
from uplift_core.reading import names
from uplift_core.reading.forms import parse
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.source import Override, Reading

SEND_WORDS = names.vocabulary(
    "send sent sending mailed mailing emailed campaign assigned assignment drop dispatch versand"
    " versanddatum senddate sentdate envoi envio envío"
)
FILLER_WORDS = names.vocabulary(
    "date datum fecha dt day at on time timestamp ts datetime of de d email mail offer test utc"
)
MOST_UNDATED = 0.05
TODAY = "today"


@dataclass(frozen=True)
class SendDay:
    """The day from which all of a test's dates are counted.

    basis   given    by the user
            column   the middle day of `column`, which is too often blank to date each row
            rows     the same, and each row's dates were moved as if it had been sent on that day
            dates    worked out from the feature `column`
    """

    day: date
    basis: Literal["given", "column", "rows", "dates"]
    column: str | None = None

    @property
    def is_known(self) -> bool:
        return self.basis != "dates"

    @property
    def description(self) -> str:
        if self.basis == "rows":
            return f"Dates count as days before each row's send day in {quoted(self.column)}."
        origin = {
            "given": "",
            "column": f", from {quoted(self.column)}",
            "dates": f", worked out from {quoted(self.column)}",
        }[self.basis]
        return f"Dates count as days before the send on {self.day}{origin}."


def read_day(text: str) -> date:
    """A day that the user typed, in any form that a file may have and that reads only one way."""
    day = _typed_day(text)
    if day is None:
        raise InputError(f"{quoted(text)} is not clearly a day. Write it as in 2025-03-31.")
    return day


def is_today(text: str) -> bool:
    return names.key(text) == TODAY


def date_columns(readings: Sequence[Reading], among: Iterable[str]) -> list[str]:
    dates = {reading.column for reading in readings if reading.kind == "date"}
    return [name for name in among if name in dates]


def is_send_name(name: str) -> bool:
    """As `send_date` is, and `last_email_sent` is not."""
    words = set(names.words(name))
    return bool(words & SEND_WORDS) and words <= SEND_WORDS | FILLER_WORDS


def settle_sent(sent: str | None, readings: Sequence[Reading]) -> str | None:
    """What the user gave, as a column's exact name or an ISO date; or a column named for it."""
    dates = [reading.column for reading in readings if reading.kind == "date"]
    if not sent:
        named = [name for name in dates if is_send_name(name)]
        return named[0] if len(named) == 1 else None
    if column := names.find(sent, dates):
        return column
    if day := _typed_day(sent):
        return day.isoformat()
    choices = f", or one of the columns {listed(dates)}" if dates else ""
    raise InputError(
        f"{quoted(sent)} is neither clearly a day nor a column of dates. For the day of the send, "
        f"give a date such as 2025-03-31{choices}."
    )


def known_send_day(sent: str | None, frame: pd.DataFrame) -> SendDay | None:
    """`sent` is settled."""
    if sent is None:
        return None
    if sent not in frame:
        return SendDay(read_day(sent), "given")
    days = frame[sent].to_numpy()
    days = days[are_real(days)]
    if not len(days):
        raise InputError(f"{quoted(sent)} holds no day of a send. Give that day as a date.")
    # Where the control has no send day, moving only the others would set the arms apart.
    dates_rows = len(days) >= (1 - MOST_UNDATED) * len(frame) and days.min() < days.max()
    middle = as_date(int(np.quantile(days, 0.5, method="lower")))
    return SendDay(middle, "rows" if dates_rows else "column", sent)


def on_one_day(
    frame: pd.DataFrame, readings: Sequence[Reading], sent: SendDay | None
) -> pd.DataFrame:
    """A test's rows, with their dates as if every row had been sent on `sent.day`."""
    if sent is None or sent.basis != "rows":
        return frame
    own = frame[sent.column].to_numpy()
    by = np.where(are_real(own), day_number(sent.day) - own, 0)
    dates = [name for name in date_columns(readings, frame) if name != sent.column]
    return with_moved_dates(frame, dates, by)


def with_moved_dates(
    frame: pd.DataFrame, dates: Iterable[str], by: np.ndarray | int
) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name in dates:
        frame[name] = moved(frame[name].to_numpy(), by)
    return frame


def calendar_of(
    features: pd.DataFrame, readings: Sequence[Reading], sent: SendDay | None
) -> Calendar:
    dates = {name: features[name].to_numpy() for name in date_columns(readings, features)}
    return Calendar(in_order(dates), day_number(sent.day) if sent and sent.is_known else None)


def worked_out_send_day(features: pd.DataFrame, readings: Sequence[Reading]) -> SendDay | None:
    """None if no feature is a date that tells."""
    anchor = calendar_of(features, readings, None).anchor
    return SendDay(as_date(anchor[1]), "dates", anchor[0]) if anchor else None


def dated_after_send(
    frame: pd.DataFrame, readings: Sequence[Reading], sent: SendDay | None
) -> dict[str, Flags]:
    """The rows whose date is later than a known send day, for each column that has any.

    `frame` is `on_one_day`. Columns named for what is to come, such as a renewal, are passed over.
    """
    if sent is None or not sent.is_known:
        return {}
    last = day_number(sent.day)
    if sent.basis == "column":
        own = frame[sent.column].to_numpy()
        last = int(own[are_real(own)].max())
    later = {}
    for name in date_columns(readings, frame):
        is_to_come = names.says(name, FUTURE_WORDS) and not names.says(name, PAST_WORDS)
        if name != sent.column and not is_to_come:
            days = frame[name].to_numpy()
            later[name] = are_real(days) & (days > last)
    return {name: rows for name, rows in later.items() if rows.any()}


def _typed_day(text: str) -> date | None:
    if is_today(text):
        return date.today()
    parsed = parse(pa.array([text], pa.string()), "date", Override("sent"))
    is_clear = parsed.question is None and are_real(parsed.values)[0]
    return as_date(int(parsed.values[0])) if is_clear else None
