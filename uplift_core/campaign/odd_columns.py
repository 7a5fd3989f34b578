"""Columns of an audience that look broken, and not merely drifted, beside the test's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom, ks_2samp

from uplift_core.arrays import Floats
from uplift_core.data.calendars import are_real, as_date
from uplift_core.data.propensity import numeric_view
from uplift_core.reading.notes import quoted

BEYOND_CHANCE = 1e-6
# Shares of the audience. A value that the test never had is suspect much sooner than a known one.
GROSS_RISE, RISE_OF_NEW_VALUE, NEARLY_ALL = 0.3, 0.1, 0.98
MOSTLY = 0.6
FEW_VALUES, FEWEST_ROWS = 12, 20
# Cents and percentages, thousands, and days against weeks, months, years and hours.
USUAL_FACTORS = (100, 1_000, 1_000_000, 7, 12, 24, 30, 52, 60, 365)
ODD_RATIO, GROSS_RATIO, SAME_SHAPE = 2.5, 6, 0.1


@dataclass(frozen=True)
class Fault:
    """`code` is the same for the same fault in another audience.

    may_be_true   real customers could look like this, as those of one region do
    factor        what would turn its numbers into the test's units
    """

    column: str
    code: str
    evidence: str
    may_be_true: bool
    factor: float | None = None


def find_fault(
    test: pd.Series, audience: pd.Series, is_date: bool = False, unknown_share: float = 0.0
) -> Fault | None:
    """On samples. The audience's blanks include the `unknown_share` that held other categories."""
    pair = _Pair(test, numeric_view(test), numeric_view(audience), is_date)
    if fault := _blanks(pair, unknown_share):
        return fault
    if not len(pair.known) or not len(pair.filled):
        return None
    if is_date:
        return _one_value(pair)
    if pair.is_category:
        return _one_value(pair) or _other_mix(pair)
    return _other_units(pair) or _one_value(pair) or _out_of_range(pair) or _other_mix(pair)


@dataclass(frozen=True, eq=False)
class _Pair:
    """A column's values in the test (`was`) and in the audience (`now`). Categories are codes."""

    test: pd.Series
    was: Floats
    now: Floats
    is_date: bool

    @property
    def is_category(self) -> bool:
        return isinstance(self.test.dtype, pd.CategoricalDtype)

    @property
    def known(self) -> Floats:
        return self.was[~np.isnan(self.was)]

    @property
    def filled(self) -> Floats:
        return self.now[~np.isnan(self.now)]

    def has_risen(self, was: float, now: float) -> bool:
        """Whether a share is higher in the audience by more than chance."""
        rows, chance = len(self.now), min(1, was + 1 / len(self.was))
        return bool(binom.sf(round(now * rows) - 1, rows, chance) < BEYOND_CHANCE)

    def text(self, value: float) -> str:
        if self.is_category:
            return quoted(self.test.cat.categories[int(value)])
        if self.is_date:
            return str(as_date(int(value)))
        return f"{value:,.0f}" if abs(value) >= 1e3 else f"{value:.4g}"

    def span(self, values: Floats) -> str:
        low, high = np.quantile(values, [0.01, 0.99], method="nearest")
        return f"from {self.text(low)} to {self.text(high)}"

    def fault(self, code: str, seen: str, may_be_true: bool, factor: float | None = None) -> Fault:
        name = str(self.test.name)
        return Fault(name, code, f"{quoted(name)} {seen}.", may_be_true, factor)


def _blanks(pair: _Pair, unknown_share: float) -> Fault | None:
    was, now = float(np.isnan(pair.was).mean()), float(np.isnan(pair.now).mean())
    if not (now - was >= GROSS_RISE or now == 1) or not pair.has_risen(was, now):
        return None
    if unknown_share > now / 2:
        levels = ", ".join(map(quoted, pair.test.value_counts().index[:3]))
        seen = (
            f"holds values that the test did not have for {unknown_share:.0%} of the audience. "
            f"The test had values such as {levels}"
        )
        return pair.fault("unknown", seen, may_be_true=False)
    seen = f"is blank for {now:.0%} of the audience, against {was:.0%} in the test"
    return pair.fault("blank", seen, may_be_true=was >= 0.01)


def _one_value(pair: _Pair) -> Fault | None:
    values, counts = np.unique(pair.filled, return_counts=True)
    shares = counts / len(pair.now)
    for place in np.argsort(-shares, kind="stable")[:3]:
        value, now = values[place], float(shares[place])
        was = float((pair.was == value).mean())
        is_possible = pair.known.min() <= value <= pair.known.max()
        if pair.is_date:
            is_possible = was > 0 or bool(are_real(value))
        is_varied = not pair.is_category and len(np.unique(pair.known)) > FEW_VALUES
        is_piled = now - was >= GROSS_RISE and (is_varied or now >= NEARLY_ALL)
        is_new = not is_possible and now >= RISE_OF_NEW_VALUE
        is_alone = len(values) == 1 and now - was >= 0.01
        # In a handful of customers, one odd value is a large share and yet no pattern.
        if (is_piled or is_new or is_alone) and counts[place] >= 5 and pair.has_risen(was, now):
            before = f", against {was:.0%} in the test"
            if is_varied or not is_possible:
                before = f". In the test it ran {pair.span(pair.known)}"
            seen = f"is {pair.text(value)} for {now:.0%} of the audience{before}"
            return pair.fault(f"constant {pair.text(value)}", seen, is_possible)
    return None


def _other_units(pair: _Pair) -> Fault | None:
    """The same customers on another scale. Zero is zero in any unit, so it has no say."""
    was, now = (np.abs(each[each != 0]) for each in (pair.known, pair.filled))
    if min(len(was), len(now)) < FEWEST_ROWS or (now.min() == now.max() and was.min() < was.max()):
        return None
    upper = [0.5, 0.75, 0.9]
    ratio = float(np.median(np.quantile(was, upper) / np.quantile(now, upper)))
    times = max(ratio, 1 / ratio)
    if times < ODD_RATIO:
        return None
    if times < GROSS_RATIO and ks_2samp(was, now * ratio, method="asymp").statistic > SAME_SHAPE:
        return None
    seen = (
        f"runs {pair.span(pair.filled)} in the audience, and ran {pair.span(pair.known)} in the "
        "test, as if it were in other units"
    )
    is_within = float(((now >= was.min()) & (now <= was.max())).mean()) >= NEARLY_ALL
    usual = min(USUAL_FACTORS, key=lambda factor: abs(np.log(factor / times)))
    if abs(np.log(usual / times)) > 0.2:
        return pair.fault(f"units {ratio:.0e}", seen, is_within)
    factor = usual if ratio > 1 else 1 / usual
    return pair.fault(f"units {factor:g}", seen, is_within, float(factor))


def _out_of_range(pair: _Pair) -> Fault | None:
    low, high, now = pair.known.min(), pair.known.max(), pair.filled
    outside = float(((now < low) | (now > high)).mean())
    far = float(((now < 2 * low - high) | (now > 2 * high - low)).mean())
    is_far = far >= RISE_OF_NEW_VALUE
    if len(now) < FEWEST_ROWS or not (outside >= MOSTLY or is_far):
        return None
    seen = f"runs {pair.span(now)} in the audience, but ran {pair.span(pair.known)} in the test"
    return pair.fault("range", seen, may_be_true=not is_far)


def _other_mix(pair: _Pair) -> Fault | None:
    """Of a few values, as when yes and no have changed places."""
    values = np.unique(pair.known)
    if len(values) > FEW_VALUES:
        return None
    was, now = ((each[:, None] == values).mean(axis=0) for each in (pair.was, pair.now))
    place = int((now - was).argmax())
    if now[place] - was[place] < MOSTLY or not pair.has_risen(was[place], now[place]):
        return None
    value = pair.text(values[place])
    seen = f"is {value} for {now[place]:.0%} of the audience, against {was[place]:.0%} in the test"
    return pair.fault(f"mostly {value}", seen, may_be_true=True)
