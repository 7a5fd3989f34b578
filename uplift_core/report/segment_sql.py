"""The rules as a CASE expression that gives the policy's offers, or stops the query."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import sqlglot
from sqlglot import exp

from uplift_core.data.calendars import LAST_DAY, WEEK, as_date, day_number
from uplift_core.data.send_day import is_today, read_day
from uplift_core.report.sql_columns import (
    SqlColumn,
    as_text,
    literal,
    literals,
    spellings,
    sql_column,
)
from uplift_core.report.sql_dialects import STANDARD
from uplift_core.study.segments.conditions import Between, Condition, Feature
from uplift_core.study.segments.summary import Segmentation

# Up to here single precision holds every whole number.
EXACT_WHOLE = 2**24
# Dates that came this close to the test's send will pass it in any later table.
CLOSE_TO_SEND = 31


def case_expression(found: Segmentation, dialect: str = STANDARD, sent: str | None = None) -> str:
    """Gives each row its arm's name, as the segments policy does.

    `sent` is the day that dates are counted from. None is the test's, and refuses later dates.
    """
    writer = _Writer(found, dialect, sent)
    lines = [f"CASE /* {writer.day_words} */" if writer.day_words else "CASE"]
    for tests, reason in writer.stops():
        either = "\n    OR ".join(map(writer.in_dialect, tests))
        lines += [f"  WHEN {either}", f"    THEN {writer.in_dialect(_failure(reason))}"]
    for number, segment in enumerate(found.segments, start=1):
        conditions = [writer.in_dialect(writer.condition(each)) for each in segment.rule]
        both = "\n   AND ".join(conditions) or "1 = 1"
        offer = writer.in_dialect(literal(segment.offer))
        lines += [f"  /* Segment {number} */", f"  WHEN {both}", f"    THEN {offer}"]
    return "\n".join([*lines, "END"])


def day_words(found: Segmentation, dialect: str, sent: str | None) -> str:
    """What the expression counts its dates from. Empty if no rule has one."""
    return _Writer(found, dialect, sent).day_words


def _failure(reason: str) -> str:
    """SQL has no way to raise an error, but for a cast or a sum that cannot be done.

    Most engines refuse the cast, and show its text. The others make it 0, and then overflow.
    """
    number = f"CAST({reason} AS BIGINT)"
    return f"CAST(ABS({number} - 9223372036854775807 - 1) AS VARCHAR)"


@dataclass(frozen=True)
class _Writer:
    found: Segmentation
    dialect: str
    sent: str | None

    @cached_property
    def columns(self) -> dict[Feature, SqlColumn]:
        features = [each.feature for segment in self.found.segments for each in segment.rule]
        return {each: sql_column(each, self.dialect != "mysql") for each in features}

    @cached_property
    def dated(self) -> list[Feature]:
        return [feature for feature in self.columns if feature.send_day is not None]

    @cached_property
    def telling(self) -> list[Feature]:
        """The dates by which a table shows that it is later than the test."""
        return [
            each
            for each in self.dated
            if 0 <= int(each.send_day or 0) - int(each.last_day or 0) <= CLOSE_TO_SEND
        ]

    @cached_property
    def keeps_test_day(self) -> bool:
        return self.sent is None and bool(self.telling)

    @cached_property
    def follows_clock(self) -> bool:
        return not self.keeps_test_day and (self.sent is None or is_today(self.sent))

    @cached_property
    def day(self) -> int | None:
        """None is the day on which the query runs, which standard SQL cannot count back from."""
        if self.keeps_test_day:
            return self.telling[0].send_day
        if self.follows_clock:
            return day_number(date.today()) if self.dialect == STANDARD else None
        return day_number(read_day(str(self.sent)))

    @cached_property
    def day_words(self) -> str:
        if not self.dated:
            return ""
        if self.day is None:
            return "Dates count as days before the day on which the query runs."
        counted = f"Dates count as days before a send on {as_date(self.day)}"
        if self.keeps_test_day:
            return f"{counted}, the day of the test. Later dates stop the query."
        return f"{counted}." + " A week after that, the query stops." * self.follows_clock

    def in_dialect(self, sql: str) -> str:
        if self.dialect == STANDARD:
            return sql
        tree = sqlglot.parse_one(sql)
        if self.dialect == "sqlite":
            tree = tree.transform(_in_backticks)
        return tree.sql(self.dialect, unsupported_level=sqlglot.ErrorLevel.IGNORE)

    def stops(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Tests, and the SQL text that says what is wrong if one holds."""
        for feature, column in self.columns.items():
            if column.unreadable:
                reason = f"Liftboard: {feature.name} is missing, or not written as in the test"
                yield column.unreadable, _said_of(reason, feature)
        stale = "Liftboard: this SQL is for an earlier day. Make it again for the day of the send"
        if self.day is None or not self.dated:
            return
        if self.keeps_test_day:
            later = f"BETWEEN {_iso(self.day + 1)} AND {_iso(LAST_DAY)}"
            for feature in self.telling:
                yield (f"{self.columns[feature].value} {later}",), _said_of(stale, feature)
        elif self.follows_clock:
            is_stale = f"CAST(CURRENT_DATE AS VARCHAR) > {_iso(self.day + WEEK)}"
            yield (is_stale,), _said_of(stale, self.dated[0])

    def condition(self, condition: Condition) -> str:
        value = self.columns[condition.feature].value
        if isinstance(condition, Between):
            return self._range(condition, value)
        listed = literals(spellings(condition.levels, condition.feature.reading))
        return (
            f"{value} IN ({listed})"
            if condition.inside
            else f"COALESCE({value}, '') NOT IN ({listed})"
        )

    def _range(self, condition: Between, value: str) -> str:
        if condition.only_blanks:
            return f"{value} IS NULL"
        ends = ((">=", condition.low), ("<", condition.high))
        bounds = {
            sign: self._bound(condition.feature, end) for sign, end in ends if math.isfinite(end)
        }
        if not bounds:
            return "1 = 1" if condition.blank else f"{value} IS NOT NULL"
        if condition.blank:
            lowest = "''" if condition.feature.kind == "date" else "-1e300"
            value = f"COALESCE({value}, {bounds.get('>=', lowest)})"
        return " AND ".join(f"{value} {sign} {bound}" for sign, bound in bounds.items())

    def _bound(self, feature: Feature, threshold: float) -> str:
        if feature.kind != "date":
            return _least_number(threshold, is_whole=feature.kind != "number")
        days = feature.days_before_send(threshold)
        if days is None:
            return _iso(int(threshold))
        if self.day is not None:
            return _iso(self.day - days)
        return f"SUBSTR(CAST(DATE_ADD(CURRENT_DATE, {-days}, 'DAY') AS VARCHAR), 1, 10)"


def _said_of(reason: str, feature: Feature) -> str:
    """With the cell in it, so that no engine fails on the constant before it sees a row."""
    return f"{literal(f'{reason}: ')} || COALESCE({as_text(feature)}, '')"


def _in_backticks(node: exp.Expression) -> exp.Expression:
    """SQLite refuses a missing column in these, and in double quotes takes it for a text."""
    if isinstance(node, exp.Column):
        return exp.Var(this="`" + node.name.replace("`", "``") + "`")
    return node


def _iso(day: int) -> str:
    return literal(as_date(day).isoformat())


def _least_number(threshold: float, is_whole: bool) -> str:
    """For a fraction, the least number that rounds up to the threshold in single precision.

    That is how customers are scored, and a database's 0.45 may be 0.449999988 or 0.44999999999.
    """
    if threshold == 0 or (is_whole and abs(threshold) <= EXACT_WHOLE):
        return str(int(threshold))
    single = np.float32(threshold)
    least = (float(single) + float(np.nextafter(single, np.float32(-np.inf)))) / 2
    if np.float32(least) < single:
        least = math.nextafter(least, math.inf)
    # The exponent makes an engine compare in double precision.
    return repr(least) if "e" in repr(least) else f"{least!r}e0"
