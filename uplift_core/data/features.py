"""Which columns describe a customer as they were before the send."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags
from uplift_core.data.checks.leak_search import LeakSearch
from uplift_core.data.checks.timing import Suspect, describes_the_test, lateness, names_a_wave
from uplift_core.data.guessing import distinct_share
from uplift_core.data.roles import Roles
from uplift_core.data.send_day import date_columns, is_send_name
from uplift_core.errors import InputError
from uplift_core.reading import names
from uplift_core.reading.layout import UNNAMED
from uplift_core.reading.notes import quoted
from uplift_core.reading.questions import AFTER_SEND, Question
from uplift_core.reading.table import Table

Unfit = Literal["unsettled", "free_text", "constant", "id_like"]
UNFIT: dict[Unfit, str] = {
    "unsettled": "It is not yet settled how to read it.",
    "free_text": "Free text or an ID: it has too many different values to learn from.",
    "constant": "It is the same on every row.",
    "id_like": "It looks like an ID or a row number, which says nothing about a customer.",
}
SEND_DAY = "It holds the day of the send."
WAVE = "It says how the test was run, which was settled before the send."
AWAITING = "It is not yet settled when it was recorded."
OF_THE_TEST = "It describes how the test was run. The result is adjusted for it."
INDEX_NAME = re.compile(rf"{UNNAMED} \d+|unnamed: \d+|index|row|__index_level_\d+__")
PROBE_ROWS = 1_000
# Fewer dates after the send than this share are slips of the pen.
LATE_SHARE = 0.005
MOST_DAYS_OF_A_TEST = 60


@dataclass(frozen=True)
class FeatureChoice:
    """`left_out` gives the reason for each column that is not a feature.

    unused       not features, yet perhaps from before the send, and so a cause of the split
    of_the_test  those of `unused` that surely are from before it, such as the day of the send
    leaks        not known before the send, and so no use as a value or a score either
    dropped      those of `leaks` that the checks left out unasked
    unfit        those left out for what they hold, whatever the user says
    put_back     they look like leaks, and are features on the user's word
    exemptions   columns that mark customers who are all in one arm
    """

    features: list[str]
    left_out: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    of_the_test: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)
    unfit: dict[str, Unfit] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    put_back: list[str] = field(default_factory=list)
    exemptions: dict[str, Suspect] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)

    def unfit_as(self, *codes: Unfit) -> list[str]:
        return [name for name, code in self.unfit.items() if code in codes]

    def without(self, columns: Iterable[str], reason: str) -> "FeatureChoice":
        reasons = {name: reason for name in columns if name in self.features}
        features = [name for name in self.features if name not in reasons]
        return replace(self, features=features, left_out=self.left_out | reasons)

    def with_leaks(self, columns: Iterable[str], reason: str = AWAITING) -> "FeatureChoice":
        leaks = list(dict.fromkeys([*self.leaks, *columns]))
        unused = [name for name in self.unused if name not in leaks]
        return replace(self.without(leaks, reason), leaks=leaks, unused=unused)

    def weighing(self, suspects: Iterable[Suspect], roles: Roles) -> "FeatureChoice":
        choice = self
        for suspect in suspects:
            choice = choice._weighing(suspect, roles)
        return choice

    def _weighing(self, suspect: Suspect, roles: Roles) -> "FeatureChoice":
        """Leave it out if that is sure, take the user's word if they gave it, and otherwise ask."""
        blamed = suspect.blamed
        if suspect.kind == "exemption":
            (name,) = blamed
            is_plain = [name] if suspect.is_clear and name in self.unused else []
            exemptions = self.exemptions | {name: suspect}
            return replace(self, exemptions=exemptions, of_the_test=self.of_the_test + is_plain)
        is_leak = suspect.kind == "leak" or suspect.is_sure
        # Naming a column among the features is too light a word to overrule the outcome's trace.
        vouched = {*roles.before_send, *roles.strata} if is_leak else roles.known_before
        if all(name in vouched for name in blamed):
            kept = [name for name in blamed if is_leak and name in self.features]
            return replace(self, put_back=self.put_back + kept)
        is_later = suspect.likely == AFTER_SEND
        if not any(name in self.features for name in blamed):
            return self.with_leaks(blamed) if is_later else self
        if suspect.is_sure and suspect.is_clear and roles.features is None:
            dropped = [*self.dropped, *blamed]
            return replace(self.with_leaks(blamed, suspect.evidence), dropped=dropped)
        asked = replace(self, questions=[*self.questions, suspect.question])
        return asked.with_leaks(blamed) if is_later else asked


def usable_columns(
    table: Table, roles: Roles, frame: pd.DataFrame, of_orders: dict[str, str]
) -> FeatureChoice:
    """By what each column is, and on the user's word. `of_orders` describe orders, with why."""
    left_out, unused, of_the_test, later, unfit = {}, [], [], [], {}
    for name, column in table.columns.items():
        if name in (roles.treatment, roles.outcome, roles.id):
            continue
        is_date = column.reading.kind == "date"
        is_send_day = name == roles.sent or (is_date and is_send_name(name))
        chosen = SEND_DAY if is_send_day else _by_choice(name, roles)
        # Believing that the waves came after the send would hide a split that changed with them.
        if name in roles.after_send and not (is_send_day or names_a_wave(name)):
            later.append(name)
        if name in (roles.features or ()) and column.values is None and not column.question:
            raise InputError(
                f"{quoted(name)} has too many different values to be a feature. Group them, leave "
                "the column out, or have it read as a category or a number."
            )
        code = None if name in of_orders else _unfit(table, name, frame, roles)
        flaw = UNFIT[code] if code else of_orders.get(name)
        if reason := chosen or flaw:
            left_out[name] = reason
        if code and not chosen:
            unfit[name] = code
        if chosen and not flaw and name not in (roles.propensity, *later):
            unused.append(name)
            if is_send_day or is_about_the_test(table, name, frame):
                of_the_test.append(name)
    features = [name for name in frame if name not in left_out]
    return FeatureChoice(features, left_out, unused, of_the_test, later, unfit)


def is_about_the_test(table: Table, name: str, frame: pd.DataFrame) -> bool:
    """By its name, or as a date that takes few values and is not kept up to date."""
    is_date = table.columns[name].reading.kind == "date" and lateness(name) == 0
    return describes_the_test(name) or (is_date and frame[name].nunique() <= MOST_DAYS_OF_A_TEST)


def without_leaks(
    choice: FeatureChoice,
    table: Table,
    roles: Roles,
    search: LeakSearch,
    patterns: list[Suspect],
    late: dict[str, Flags],
) -> FeatureChoice:
    """`patterns` and `late` dates are found already. The rest of the columns are searched."""
    suspects = {suspect.columns[0]: suspect for suspect in patterns}
    for name in set(suspects) & set(choice.of_the_test):
        if suspects[name].kind == "exemption" and search.frame[name].hasnans:
            # The control often has no day of the send, which says nothing of the split.
            suspects[name] = Suspect((name,), suspects[name].evidence, is_sure=True)
        elif suspects[name].kind == "gate":
            del suspects[name]
    for name, rows in late.items():
        is_found = name in suspects and suspects[name].is_sure
        is_examined = name in search.frame and name not in choice.of_the_test
        if rows.mean() > LATE_SHARE and is_examined and not is_found:
            suspects[name] = _dated_after(name, rows)
    rest = [n for n in (*choice.features, *choice.unused) if n not in choice.of_the_test]
    rest = [name for name in rest if name not in suspects or suspects[name].kind == "gate"]
    carriers = search.carriers(rest, date_columns(table.readings, rest))
    for suspect in carriers:
        if suspect.kind == "leak" or suspect.is_sure or suspect.columns[0] not in suspects:
            suspects = {name: each for name, each in suspects.items() if name not in suspect.blamed}
            suspects[suspect.columns[0]] = suspect
    return choice.weighing(suspects.values(), roles)


def _dated_after(name: str, rows: Flags) -> Suspect:
    evidence = f"It is dated after the send for {np.count_nonzero(rows):,} customers."
    return Suspect((name,), evidence, is_sure=lateness(name) > 0)


def _unfit(table: Table, name: str, frame: pd.DataFrame, roles: Roles) -> Unfit | None:
    column = table.columns[name]
    if column.values is None:
        return "unsettled" if column.question else "free_text"
    if is_constant(frame[name]):
        return "constant"
    return "id_like" if name not in roles.known_before and _is_id(table, name) else None


def _by_choice(name: str, roles: Roles) -> str | None:
    if name == roles.propensity:
        return "It holds the chance of assignment."
    if name in roles.scores:
        return "It is your own score or rule."
    if name in roles.after_send:
        return WAVE if names_a_wave(name) else "You said that it was recorded after the send."
    if name in roles.exclude:
        return "You left it out."
    if roles.features is not None and name not in roles.features:
        return "It is not among the features that you chose."
    return None


def is_constant(column: pd.Series) -> bool:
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
