"""Works out from its dates which day a test or an audience was drawn on.

Models see dates on the test's calendar. An audience's dates are moved back by the gap between its
day and the test's, so that a date means the same number of days before the send in both.
All days here are counted from 1970.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.reading.names import says, vocabulary

EPOCH = date(1970, 1, 1)
# Outside these years a date stands for "never" or "unknown", as 1900-01-01 and 9999-12-31 do.
FIRST_DAY, LAST_DAY = (date(1902, 1, 1) - EPOCH).days, (date(2069, 12, 31) - EPOCH).days
PAST_WORDS = vocabulary(
    "last latest recent previous prev prior first since signup joined created registered letzte"
    " letzter letztes dernier dernière ultima última ultimo último"
)
FUTURE_WORDS = vocabulary(
    "next renew renews renewal expiry expires expire expiration due until end ends upcoming"
    " scheduled maturity ablauf"
)
BIRTH_WORDS = vocabulary(
    "birth birthday birthdate dateofbirth dob born geburtsdatum geburtstag naissance nacimiento"
)
MOST_QUANTILES = 20_000
# Strays are at most this share of a column, and lie this many times thinner than the dates before.
STRAY_SHARE, STRAY_THINNING, LEAST_LOG_LIKELIHOOD = 0.03, 6, 5
WEEK, YEAR = 7, 365
UNLIKE = 0.25

Looks = Literal["back", "ahead", "birth"]


def day_number(day: date) -> int:
    return (day - EPOCH).days


def as_date(day: int) -> date:
    return EPOCH + timedelta(days=day)


def are_real(days: Floats) -> Flags:
    """Neither a blank nor a placeholder. Day 0 is what an empty Unix time turns into."""
    return (days >= FIRST_DAY) & (days <= LAST_DAY) & (days != 0)


def moved(days: Floats, by: Floats | int) -> Floats:
    """A placeholder means the same on any day, so it stays."""
    return np.where(are_real(days), days + by, days).astype(days.dtype, copy=False)


def count_days(days: Floats) -> Ints:
    """The rows on each day from FIRST_DAY. Counts of several chunks add up."""
    places = np.floor(days[are_real(days)]).astype(np.intp) - FIRST_DAY
    return np.bincount(places, minlength=LAST_DAY - FIRST_DAY + 1)


def quantiles(counts: Ints) -> Floats:
    """The counted days in order, evenly thinned if they are many."""
    rows = int(counts.sum())
    ranks = np.linspace(0, rows - 1, min(rows, MOST_QUANTILES)).round()
    return FIRST_DAY + np.searchsorted(counts.cumsum(), ranks, side="right").astype(np.float32)


def in_order(dates: Mapping[str, Floats]) -> dict[str, Floats]:
    """Columns of days, as a Calendar takes them."""
    return {name: quantiles(count_days(days)) for name, days in dates.items()}


@dataclass(frozen=True)
class Rival:
    """Another gap that the dates allow. `doubts` is the day that would then be wrong."""

    gap: int
    doubts: Literal["test", "audience"]


@dataclass(frozen=True)
class Placement:
    """An audience's `day`, which is `gap` days after the test's. None where nothing tells it.

    column   the one that the day was worked out from, if it was
    """

    gap: int
    day: int | None
    column: str | None = None
    rivals: tuple[Rival, ...] = ()


@dataclass(frozen=True, eq=False)
class Calendar:
    """A test's columns of dates, `in_order`, and its send day if that is known."""

    dates: Mapping[str, Floats]
    given_day: int | None = None

    @cached_property
    def day(self) -> int | None:
        """None if it was not given, and the only dates are of births."""
        if self.given_day is not None or self.anchor is None:
            return self.given_day
        return self.anchor[1]

    @cached_property
    def anchor(self) -> tuple[str, int] | None:
        """The column that tells the day, and the day that it tells."""
        return self._anchor_in(self.dates, self._clock)

    @cached_property
    def looks(self) -> dict[str, Looks]:
        filled = {name: days for name, days in self.dates.items() if len(days)}
        looks = {name: _looks(name, days, self.given_day) for name, days in filled.items()}
        # A column of any name that starts where the plainly past ones stop is of days to come.
        past = [name for name in filled if says(name, PAST_WORDS) and looks[name] == "back"]
        stop = max((_last_day(filled[name]) for name in past), default=np.inf)
        for name in filled.keys() - past:
            if _first_day(filled[name]) >= stop - WEEK and np.median(filled[name]) > stop + WEEK:
                looks[name] = "ahead"
        return looks

    def place(self, audience: Mapping[str, Floats], sent: int | None, today: int) -> Placement:
        """`audience` is its dates `in_order`, and `sent` its day if the user gave one."""
        anchor = self._anchor_in(audience, self._clock)
        if self.day is None:
            return Placement(0, sent, rivals=(Rival(self._ageing(audience), "test"),))
        if anchor is None or self.anchor is None:
            if sent is not None:
                return Placement(sent - self.day, sent)
            return Placement(today - self.day, today, rivals=(Rival(0, "audience"),))
        column, by_dates = anchor[0], anchor[1] - self.anchor[1]
        if sent is not None:
            rivals = self._against_given_day(audience, anchor, by_dates, sent - self.day)
            return Placement(sent - self.day, sent, rivals=rivals)
        day = self.day + by_dates
        is_fresh = today - WEEK <= day <= today + 1
        gaps = [] if is_fresh else self._other_gaps(audience, anchor, by_dates)
        return Placement(by_dates, day, column, tuple(Rival(gap, "audience") for gap in gaps))

    @property
    def _clock(self) -> Looks:
        return "back" if "back" in self.looks.values() else "ahead"

    def _anchor_in(self, dates: Mapping[str, Floats], way: Looks) -> tuple[str, int] | None:
        """Past dates run up to the day before the send, and future ones start on it."""
        names = [name for name, looks in self.looks.items() if looks == way and len(dates[name])]
        if way == "back":
            ends = [(name, _last_day(dates[name]) + 1) for name in names]
            return max(ends, key=lambda end: end[1], default=None)
        starts = [(name, _first_day(dates[name])) for name in names]
        return min(starts, key=lambda start: start[1], default=None)

    def _distances(self, days: Floats, column: str, day: int) -> Floats:
        """How far each date is from `day`, in the column's own direction and in order."""
        distances = np.sort((day - days) if self.looks[column] == "back" else (days - day))
        return distances[distances >= 0]

    def _other_gaps(
        self, audience: Mapping[str, Floats], anchor: tuple[str, int], gap: int
    ) -> list[int]:
        """The latest date says too little of an audience that is small, or lapsed."""
        assert self.anchor and self.day is not None
        column, day = anchor
        onward = 1 if self._clock == "back" else -1
        test = self._distances(self.dates[column], column, self.anchor[1])
        own = self._distances(audience[column], column, day)
        if not len(test):
            return [0]
        # So few customers may by chance have nobody in this many days.
        unseen = int(np.quantile(test, min(1, 3 / len(own))) - test[0])
        # No list is for a day before its test.
        gaps = [max(gap, 0), gap + onward * unseen]
        unlike = _unlikeness(test, own)
        if unlike > _by_chance(test, own):
            cut, after_cut = _best_cut(test, own)
            if after_cut < unlike / 2:
                gaps.insert(0, gap + onward * cut)
            elif unlike > UNLIKE:
                gaps.append(gap + onward * int(np.median(test) - np.median(own)))
                gaps.append(gap + onward * int(np.median(own)))
            # The test's dates may stop well short of its day, while the audience's do not.
            gaps.append(day - self.day)
        ahead = self._anchor_in(self.dates, "ahead"), self._anchor_in(audience, "ahead")
        if ahead[0] and ahead[1]:
            gaps.append(max(gap, ahead[1][1] - ahead[0][1]))
        return [other for other in dict.fromkeys(gaps) if abs(other - gap) > WEEK]

    def _against_given_day(
        self, audience: Mapping[str, Floats], anchor: tuple[str, int], by_dates: int, gap: int
    ) -> tuple[Rival, ...]:
        assert self.anchor and self.day is not None
        column, day = anchor
        is_past = says(column, PAST_WORDS) or self.given_day is not None
        was_before_send = self._clock == "back" and is_past and self.anchor[1] <= self.day + 1
        if was_before_send and day > self.day + gap + WEEK:
            return (Rival(day - self.day, "audience"),)
        if self.given_day is not None or min(abs(gap - by_dates), abs(by_dates)) <= WEEK:
            return ()
        # The audience's dates stop short of its day. If they otherwise look like the test's, then
        # the test's may have stopped as short, and its day was worked out too early.
        test = self._distances(self.dates[column], column, self.day)
        own = self._distances(audience[column], column, day)
        short = abs(gap - by_dates)
        as_lapsed = _unlikeness(test[test >= short] - short, own)
        return () if as_lapsed < _unlikeness(test, own) / 2 else (Rival(by_dates, "test"),)

    def _ageing(self, audience: Mapping[str, Floats]) -> int:
        """A gap worth fearing where births are all there is to go by."""
        shared = [name for name in self.looks if len(audience[name])]
        later = [_last_day(audience[name]) - _last_day(self.dates[name]) for name in shared]
        return max([YEAR // 2, *later])


def _looks(name: str, days: Floats, sent: int | None) -> Looks:
    today = day_number(date.today())
    oldest, middle, latest = np.quantile(days, [0.05, 0.5, 0.95])
    if says(name, BIRTH_WORDS) or (latest < today - 12 * YEAR and latest - oldest > 20 * YEAR):
        return "birth"
    if sent is not None and middle >= sent:
        return "ahead"
    if says(name, PAST_WORDS):
        return "back"
    # The end of a subscription may well be in the past, which only a known send day can show.
    is_named_so = says(name, FUTURE_WORDS) and (sent is None or latest > sent)
    return "ahead" if is_named_so or oldest > today else "back"


def _last_day(days: Floats) -> int:
    """The day on which the dates stop, whatever strays and placeholders lie beyond it."""
    distinct, counts = np.unique(days.astype(np.float64), return_counts=True)
    # Many rows on one day may be a placeholder, and must not pass for many real dates.
    rows = np.minimum(counts, np.sort(counts)[-5:][0]).cumsum()
    last = _before_long_gap(distinct)
    start, earliest = np.searchsorted(rows, (1 - STRAY_SHARE * np.array([3, 1])) * rows[last])
    start = max(start - 1, 0)
    while (drop := _sharp_drop(distinct, rows, start, max(earliest, start + 1), last)) is not None:
        last = drop
    return int(distinct[last])


def _sharp_drop(days: Floats, rows: Ints, start: int, earliest: int, last: int) -> int | None:
    """The likeliest change point of a Poisson rate, if the rows a day fall steeply there.

    `rows` are cumulative, and the rest are places in `days`. Dates that only thin out are real.
    """
    places = np.arange(earliest, last)
    if not len(places):
        return None
    before, after = rows[places] - rows[start], rows[last] - rows[places]
    rate = (rows[last] - rows[start]) / (days[last] - days[start])
    rate_before = before / (days[places] - days[start])
    rate_after = after / (days[last] - days[places])
    evidence = before * np.log(rate_before / rate) + after * np.log(rate_after / rate)
    best = int(np.where(rate_before > rate_after, evidence, 0).argmax())
    is_sharp = rate_before[best] >= STRAY_THINNING * rate_after[best]
    return int(places[best]) if is_sharp and evidence[best] > LEAST_LOG_LIKELIHOOD else None


def _before_long_gap(distinct: Floats) -> int:
    """The place of the last day that is not set years apart from the earlier half."""
    gaps, middle = np.diff(distinct), (len(distinct) - 1) // 2
    is_long = gaps[middle:] > max(2 * YEAR, 10 * gaps[:middle].max(initial=0))
    return middle + int(is_long.argmax()) if is_long.any() else len(distinct) - 1


def _first_day(days: Floats) -> int:
    return -_last_day(-days)


def _unlikeness(one: Floats, other: Floats) -> float:
    """The Kolmogorov-Smirnov distance of two sorted samples, at some hundred points."""
    if not len(one) or not len(other):
        return 1.0
    points = np.concatenate([each[:: 1 + len(each) // 200] for each in (one, other)])
    shares = [np.searchsorted(each, points, side="right") / len(each) for each in (one, other)]
    return float(np.abs(shares[0] - shares[1]).max())


def _by_chance(one: Floats, other: Floats) -> float:
    """The distance that two samples of one population pass once in a thousand times."""
    return float(1.95 * np.sqrt(1 / len(one) + 1 / len(other)))


def _best_cut(test: Floats, audience: Floats) -> tuple[int, float]:
    """The audience as those of the test who are at least so many days away, and its unlikeness."""
    cuts = np.unique(np.quantile(test, np.linspace(0, 0.97, 400), method="lower"))
    fits = [_unlikeness(test[test >= cut] - cut + audience[0], audience) for cut in cuts]
    return int(cuts[np.argmin(fits)] - audience[0]), min(fits)
