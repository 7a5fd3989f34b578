"""Numbers as people read them, the same on every page and in the report.

An estimate is written to the same decimals as those that it stands `among`, as in a column.
"""

import math
from collections.abc import Callable, Sequence
from statistics import median_high

from uplift_core.data.calendars import FIRST_DAY, LAST_DAY, as_date
from uplift_core.metrics.estimate import Estimate

MISSING = "–"
# The true minus sign lines up with plus, and no spreadsheet takes it for a formula.
MINUS = "−"
MOST_DECIMALS = 8
ROUGH_MONEY = 20
# The days that a calendar on a page offers: those that can be read back.
FIRST_DATE, LAST_DATE = as_date(FIRST_DAY), as_date(LAST_DAY)


class Written(str):
    """An estimate as text. It keeps its parts, for a layout that sets them apart."""

    value: str
    low: str
    high: str

    @classmethod
    def of(cls, value: str, low: str, high: str) -> "Written":
        text = cls(f"{value} ({low} to {high})")
        text.value, text.low, text.high = value, low, high
        return text

    @property
    def interval(self) -> str:
        return f"{self.low} to {self.high}"


def count(value: float, signed: bool = False) -> str:
    return _written(value, 0, signed)


def number(value: float, signed: bool = False, decimals: int | None = None) -> str:
    """Three significant digits, and every digit before the point."""
    return _written(value, _decimals_for(value, 3) if decimals is None else decimals, signed)


def money(
    value: float, currency: str = "", signed: bool = False, decimals: int | None = None
) -> str:
    """12,340 or 12.50, but 0.0431: a small amount per customer adds up over millions."""
    if decimals is None:
        decimals = _money_decimals(value)
        if round(value, decimals) == round(value, 2):
            decimals = min(decimals, 2)
    return _written(value, decimals, signed, prefix=currency_prefix(currency))


def currency_prefix(currency: str) -> str:
    return f"{currency} " if currency[-1:].isalpha() or currency.endswith(")") else currency


def percent(share: float, signed: bool = False, decimals: int | None = None) -> str:
    """0.123 is 12.3%, and 0.00042 is 0.042%."""
    if decimals is None:
        decimals = _percent_decimals(share)
    return _written(100 * share, decimals, signed, suffix="%")


def chance(probability: float) -> str:
    if not 0.01 <= probability <= 0.99:
        return "Under 1%" if probability < 0.01 else "Over 99%"
    return percent(probability, decimals=0)


def points(difference: float, signed: bool = True, decimals: int | None = None) -> str:
    """The difference of two shares, in percentage points: 0.012 is +1.2 pts."""
    if decimals is None:
        decimals = _percent_decimals(difference)
    return _written(100 * difference, decimals, signed, suffix=" pts")


def with_interval(estimate: Estimate, write: Callable[[float], str] = number) -> Written:
    return Written.of(write(estimate.value), write(estimate.low), write(estimate.high))


def number_like(largest: float, signed: bool = False) -> Callable[[float], str]:
    """Writes numbers that stand together to the decimals that suit the largest of them."""
    decimals = _decimals_for(largest, 3)
    return lambda value: number(value, signed, decimals)


def number_estimate(
    estimate: Estimate, signed: bool = False, among: Sequence[Estimate] = ()
) -> Written:
    decimals = _usual(lambda each: _decimals_for(_size(each), 3), among or [estimate])
    return with_interval(estimate, lambda value: number(value, signed, decimals))


def money_like(
    estimate: Estimate, currency: str = "", signed: bool = False, among: Sequence[Estimate] = ()
) -> Callable[[float], str]:
    """Writes a value and its ends to the same decimals."""
    decimals = _usual(_range_decimals, among or [estimate])
    return lambda value: money(value, currency, signed, decimals)


def money_estimate(
    estimate: Estimate, currency: str = "", signed: bool = False, among: Sequence[Estimate] = ()
) -> Written:
    return with_interval(estimate, money_like(estimate, currency, signed, among))


def percent_estimate(
    estimate: Estimate, signed: bool = False, among: Sequence[Estimate] = ()
) -> Written:
    decimals = _usual(_share_decimals, among or [estimate])
    return with_interval(estimate, lambda value: percent(value, signed, decimals))


def points_estimate(estimate: Estimate, among: Sequence[Estimate] = ()) -> Written:
    decimals = _usual(_share_decimals, among or [estimate])
    ends = (_written(100 * end, decimals, signed=True) for end in (estimate.low, estimate.high))
    return Written.of(points(estimate.value, decimals=decimals), *ends)


def _usual(decimals: Callable[[Estimate], int], column: Sequence[Estimate]) -> int:
    """The median, so that one wide range costs the others no digits. A zero has no say."""
    return median_high(map(decimals, [each for each in column if _size(each)] or column))


def _range_decimals(amount: Estimate) -> int:
    """None, where cents are lost in the range."""
    return 0 if amount.high - amount.low >= ROUGH_MONEY else _money_decimals(_size(amount))


def _size(estimate: Estimate) -> float:
    return max(abs(estimate.low), abs(estimate.high))


def _share_decimals(estimate: Estimate) -> int:
    """Enough to tell the ends of a narrow interval apart."""
    for_width = _decimals_for(100 * (estimate.high - estimate.low), 1)
    return max(_percent_decimals(_size(estimate)), for_width)


def _money_decimals(value: float) -> int:
    return 0 if value == 0 or abs(value) >= 999.995 else max(2, _decimals_for(value, 3))


def _percent_decimals(share: float) -> int:
    return max(1, _decimals_for(100 * share, 2))


def _decimals_for(value: float, significant: int) -> int:
    if value == 0 or not math.isfinite(value):
        return 0
    exponent = int(f"{value:.{significant - 1}e}".partition("e")[2])
    return min(max(significant - 1 - exponent, 0), MOST_DECIMALS)


def _written(value: float, decimals: int, signed: bool, prefix: str = "", suffix: str = "") -> str:
    if not math.isfinite(value):
        return MISSING
    rounded = round(value, decimals)
    sign = MINUS if rounded < 0 else "+" if signed and rounded > 0 else ""
    return f"{sign}{prefix}{abs(rounded):,.{decimals}f}{suffix}"
