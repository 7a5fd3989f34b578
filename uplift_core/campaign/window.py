"""The days after the send whose orders count."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from uplift_core.arrays import Flags, Floats
from uplift_core.campaign.request import LONGEST_WINDOW, TYPED
from uplift_core.data.calendars import as_date, day_number
from uplift_core.errors import InputError
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import Answer, Question

WINDOW = re.compile(r"([0-9]{1,4}) *(d|days?|w|weeks?|)")
# Few tests follow their customers for longer, so a longer file was probably not cut to fit.
LONGEST_UNASKED = 45
# Fewer orders than this may be missing from some days by chance, or be misdated.
FEW_ORDERS = 10
NEARLY_WHOLE = 0.85
SENT_ANSWER = Answer(TYPED, flags="--sent DATE")
WINDOW_ANSWER = Answer(TYPED, flags="--window DAYS")


def read_window(text: str) -> int:
    """In days, from such as 14d or 2w."""
    found = WINDOW.fullmatch(text.strip().lower())
    days = int(found[1]) * (7 if found[2].startswith("w") else 1) if found else 0
    if not 1 <= days <= LONGEST_WINDOW:
        raise InputError(f"A window is a number of days or weeks, such as 14d, not {quoted(text)}.")
    return days


@dataclass(frozen=True)
class Window:
    """From the day of the send, for `days`; or to the end of the file, if that is None."""

    sent: date
    days: int | None

    def holds(self, days: Floats) -> Flags:
        since = days - day_number(self.sent)
        return np.asarray((since >= 0) & (since < (self.days or np.inf)))

    @property
    def description(self) -> str:
        if self.days is None:
            return f"from {self.sent} on"
        return f"from {self.sent} to {self.sent + timedelta(self.days - 1)}"


@dataclass(frozen=True)
class Gap:
    """A sign that a file holds only `share` of the orders. `answers` would explain it away."""

    share: float
    evidence: str
    setting: str = ""
    answers: tuple[Answer, ...] = ()


def settle_window(
    order_days: Floats, sent: date | None, days: int | None, listed_on: date
) -> Window | list[Question]:
    """`order_days` has no blanks. `listed_on` is when the list was made."""
    first, last = as_date(int(order_days.min())), as_date(int(order_days.max()))
    span = f"The file's orders run from {first} to {last}"
    # A day's grace, for a shop in another time zone.
    if sent is None and first >= listed_on - timedelta(1):
        sent = first
    questions = []
    if sent is None or sent > last:
        answers = [SENT_ANSWER]
        known = f"the list was made on {listed_on}" if sent is None else f"the send was on {sent}"
        if sent is None and listed_on <= last:
            answers.insert(0, Answer(str(listed_on), "On the day that the list was made"))
        text = f"{span}, and {known}. Only orders after the send count. On which day was it sent?"
        questions.append(Question.of("sent", text, *answers))
    start = day_number(sent if sent and sent <= last else listed_on if listed_on <= last else first)
    late = np.count_nonzero(order_days >= start + LONGEST_UNASKED)
    if days is None and late >= min(FEW_ORDERS, len(order_days) / 10):
        text = (
            f"{span}, far past the send. For how many days after its send did the test count its "
            "outcome? The campaign is measured over as many."
        )
        questions.append(Question.of("window", text, WINDOW_ANSWER))
    return questions or Window(as_date(start), days)


def missing_days(order_days: Floats, window: Window) -> Gap | None:
    """Whether the file starts late or ends early, by more than chance would explain."""
    sent, last = day_number(window.sent), int(order_days.max())
    first = int(order_days.min())
    earlier = np.count_nonzero(order_days < sent)
    if earlier >= FEW_ORDERS and last - first < (window.days or LONGEST_UNASKED):
        evidence = (
            f"The file's orders run from {as_date(first)} to {as_date(last)}, but only those from "
            f"{window.sent} on were counted. Was the send earlier?"
        )
        return Gap(min(1 - earlier / len(order_days), 0.5), evidence, "sent", (SENT_ANSWER,))
    days = window.days or last - sent + 1
    start, end = max(first, sent), min(last + 1, sent + days)
    share = (end - start) / days
    missing = window.holds(order_days).sum() * (1 / share - 1)
    if share > NEARLY_WHOLE or missing < FEW_ORDERS:
        return None
    evidence = (
        f"The file's orders run from {as_date(start)} to {as_date(end - 1)}, but the campaign is "
        f"measured {window.description}."
    )
    if start - sent < (1 - NEARLY_WHOLE) * days:
        return Gap(share, evidence)
    later = Answer(str(as_date(start)), f"It was only sent on {as_date(start)}")
    return Gap(share, evidence, "sent", (later,))
