"""Conditions on one feature, and rules made of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from uplift_core.arrays import Flags, Ints
from uplift_core.data.calendars import FIRST_DAY, LAST_DAY
from uplift_core.reading.numbers import unit_of
from uplift_core.reading.source import Reading

Kind = Literal["number", "whole", "yes_no", "date", "category"]


@dataclass(frozen=True)
class Feature:
    """reading    how the file wrote it
    send_day   the day that a date is counted from; like its values, in days since 1970
    last_day   the latest real date in the test
    """

    name: str
    kind: Kind
    has_blanks: bool = False
    reading: Reading | None = field(default=None, compare=False)
    send_day: int | None = None
    last_day: int | None = None

    @property
    def unit(self) -> str:
        """As the file wrote it: "%", a currency, or nothing."""
        if self.reading is None or self.reading.kind != "number":
            return ""
        # A reading that was stored without its unit still has it in its examples.
        numbers = [text for text in self.reading.examples if any(map(str.isdigit, text))]
        return self.reading.unit or unit_of(pa.array(numbers, pa.string()))

    def days_before_send(self, day: float) -> int | None:
        """None for a date that is not counted from the send, as a placeholder is not."""
        if self.send_day is None or not FIRST_DAY < day <= LAST_DAY:
            return None
        return int(self.send_day - day)


@dataclass(frozen=True)
class Between:
    """From `low` up to, but not including, `high`; and blanks too if `blank`."""

    feature: Feature
    low: float = -math.inf
    high: float = math.inf
    blank: bool = False

    @property
    def only_blanks(self) -> bool:
        return self.low >= self.high

    def holds(self, column: pd.Series) -> Flags:
        # An audience is read in single precision, so the test's own rows are compared in it too.
        values = column.to_numpy(np.float32)
        inside: Flags = (values >= np.float32(self.low)) & (values < np.float32(self.high))
        return inside | np.isnan(values) if self.blank else inside


@dataclass(frozen=True)
class Among:
    """One of `levels` or, if not `inside`, anything else: blanks and unseen values too."""

    feature: Feature
    levels: tuple[str, ...]
    inside: bool = True

    def holds(self, column: pd.Series) -> Flags:
        values = column.astype("category").array
        listed = np.append(values.categories.astype(str).isin(self.levels), False)
        return np.asarray(listed[values.codes] == self.inside)


Condition = Between | Among
# At most one condition for each feature. The rule with none holds for everyone.
Rule = tuple[Condition, ...]


def narrowed(rule: Rule, condition: Condition) -> Rule:
    if all(old.feature != condition.feature for old in rule):
        return (*rule, condition)
    return tuple(_both(old, condition) if old.feature == condition.feature else old for old in rule)


def counted_from(condition: Condition, send_day: int) -> Condition:
    """The same customers, spoken of from another day."""
    if condition.feature.kind != "date":
        return condition
    return replace(condition, feature=replace(condition.feature, send_day=send_day))


def rule_of_each_row(rules: Sequence[Rule], columns: pd.DataFrame) -> Ints:
    """The rules must not overlap. The first takes whoever meets no other."""
    conditions = {condition for rule in rules[1:] for condition in rule}
    met = {each: each.holds(columns[each.feature.name]) for each in conditions}
    place = np.zeros(len(columns), np.int8)
    for number, rule in enumerate(rules[1:], start=1):
        place += np.logical_and.reduce([met[condition] for condition in rule]) * np.int8(number)
    return place


def _both(old: Condition, new: Condition) -> Condition:
    if isinstance(old, Between) and isinstance(new, Between):
        low, high = max(old.low, new.low), min(old.high, new.high)
        return Between(old.feature, low, high, old.blank and new.blank)
    assert isinstance(old, Among) and isinstance(new, Among)
    if not (old.inside or new.inside):
        return replace(old, levels=tuple(sorted({*old.levels, *new.levels})))
    listed, other = (old, new) if old.inside else (new, old)
    kept = [level for level in listed.levels if (level in other.levels) == other.inside]
    return replace(listed, levels=tuple(kept))
