"""Numbers as people read them, the same on every page and in the report."""

import math
from collections.abc import Callable

from uplift_core.metrics.estimate import Estimate

MISSING = "–"
# The true minus sign lines up with plus, and no spreadsheet takes it for a formula.
MINUS = "−"
MOST_DECIMALS = 8
ROUGH_MONEY = 20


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
    prefix = f"{currency} " if currency[-1:].isalpha() else currency
    return _written(value, decimals, signed, prefix=prefix)


def percent(share: float, signed: bool = False, decimals: int | None = None) -> str:
    """0.123 is 12.3%, and 0.00042 is 0.042%."""
    if decimals is None:
        decimals = _percent_decimals(share)
    return _written(100 * share, decimals, signed, suffix="%")


def points(difference: float, signed: bool = True, decimals: int | None = None) -> str:
    """The difference of two shares, in percentage points: 0.012 is +1.2 pts."""
    if decimals is None:
        decimals = _percent_decimals(difference)
    return _written(100 * difference, decimals, signed, suffix=" pts")


def interval(estimate: Estimate, write: Callable[[float], str] = number) -> str:
    return f"{write(estimate.low)} to {write(estimate.high)}"


def with_interval(estimate: Estimate, write: Callable[[float], str] = number) -> str:
    return f"{write(estimate.value)} ({interval(estimate, write)})"


def number_like(largest: float, signed: bool = False) -> Callable[[float], str]:
    """Writes numbers that stand together to the decimals that suit the largest of them."""
    decimals = _decimals_for(largest, 3)
    return lambda value: number(value, signed, decimals)


def number_estimate(estimate: Estimate, signed: bool = False) -> str:
    return with_interval(estimate, number_like(max(abs(estimate.low), abs(estimate.high)), signed))


def money_like(
    estimate: Estimate, currency: str = "", signed: bool = False
) -> Callable[[float], str]:
    """Writes a value and its ends to the same decimals: none, where cents are lost in the range."""
    is_rough = estimate.high - estimate.low >= ROUGH_MONEY
    decimals = 0 if is_rough else _money_decimals(max(abs(estimate.low), abs(estimate.high)))
    return lambda value: money(value, currency, signed, decimals)


def money_estimate(estimate: Estimate, currency: str = "", signed: bool = False) -> str:
    return with_interval(estimate, money_like(estimate, currency, signed))


def percent_estimate(estimate: Estimate, signed: bool = False) -> str:
    decimals = _share_decimals(estimate)
    return with_interval(estimate, lambda value: percent(value, signed, decimals))


def points_estimate(estimate: Estimate) -> str:
    decimals = _share_decimals(estimate)
    ends = interval(estimate, lambda value: _written(100 * value, decimals, signed=True))
    return f"{points(estimate.value, decimals=decimals)} ({ends})"


def _share_decimals(estimate: Estimate) -> int:
    """Enough to tell the ends of a narrow interval apart."""
    for_size = _percent_decimals(max(abs(estimate.low), abs(estimate.high)))
    return max(for_size, _decimals_for(100 * (estimate.high - estimate.low), 1))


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
