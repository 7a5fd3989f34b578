"""Each feature cut into a few bands, at round values. No outcome has a say in where."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data.calendars import FIRST_DAY, LAST_DAY, are_real, day_number
from uplift_core.data.send_day import SendDay
from uplift_core.reading.source import Reading
from uplift_core.study.segments.conditions import Among, Between, Condition, Feature, Kind

SAMPLE_ROWS = 20_000
# How far a cut may move from its quantile to be round, as a share of a band.
LEEWAY = 0.8
# Band 0 holds the blanks, and for a category its rare levels as well.
REST = 0


@dataclass(frozen=True)
class Bands:
    feature: Feature
    cuts: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, column: pd.Series, readings: Sequence[Reading], most: int, sent: SendDay | None = None
    ) -> "Bands":
        """At most `most` bands, besides the rest."""
        reading = next((each for each in readings if each.column == column.name), None)
        name, has_blanks = str(column.name), bool(column.isna().any())
        if isinstance(column.dtype, pd.CategoricalDtype):
            counts = column.value_counts()
            levels = tuple(map(str, counts.index[counts > 0][:most]))
            return cls(Feature(name, "category", has_blanks, reading), levels=levels)
        values = column.to_numpy()[:: max(1, len(column) // SAMPLE_ROWS)].astype(np.float32)
        values = np.sort(values[np.isfinite(values)])
        kind = _kind(column, values, reading)
        feature = Feature(name, kind, has_blanks, reading)
        if sent and kind == "date":
            days = column.to_numpy()
            last = int(days[are_real(days)].max(initial=FIRST_DAY))
            feature = replace(feature, send_day=day_number(sent.day), last_day=last)
        return cls(feature, (1.0,) if kind == "yes_no" else _cuts(values, feature, most))

    @property
    def is_category(self) -> bool:
        return self.feature.kind == "category"

    def __len__(self) -> int:
        return 1 + (len(self.levels) if self.is_category else len(self.cuts) + 1)

    def band_of(self, column: pd.Series) -> Ints:
        if self.is_category:
            found = pd.Index(self.levels).get_indexer(column.cat.categories.astype(str))
            return np.asarray(np.append(found + 1, REST).astype(np.uint8)[column.array.codes])
        values = column.to_numpy(np.float32)
        band = (~np.isnan(values)).astype(np.uint8)
        for cut in self.cuts:
            band += values >= np.float32(cut)
        return band

    def conditions(self) -> list[Condition]:
        """What each band holds."""
        feature = self.feature
        if self.is_category:
            singles = [Among(feature, (level,)) for level in self.levels]
            return [Among(feature, self.levels, inside=False), *singles]
        edges = pairwise((-math.inf, *self.cuts, math.inf))
        ranges = [Between(feature, low, high) for low, high in edges]
        return [Between(feature, math.inf, math.inf, blank=True), *ranges]

    def sides(self, first: Sequence[int]) -> tuple[Condition, Condition]:
        """These bands, and all the others. A number's must be its lowest."""
        feature = self.feature
        if self.is_category:
            levels = tuple(sorted(self.levels[band - 1] for band in first))
            return Among(feature, levels), Among(feature, levels, inside=False)
        cut, blank = (-math.inf, *self.cuts, math.inf)[max(first)], REST in first
        return Between(feature, high=cut, blank=blank), Between(feature, low=cut, blank=not blank)


def _kind(column: pd.Series, sample: Floats, reading: Reading | None) -> Kind:
    if reading and reading.kind == "date":
        return "date"
    if (sample != np.floor(sample)).any() or (reading and reading.unit):
        return "number"
    values = column.to_numpy(float)
    if (values > np.floor(values)).any():
        return "number"
    return "whole" if ((values < 0) | (values > 1)).any() else "yes_no"


def _cuts(ordered: Floats, feature: Feature, most: int) -> tuple[float, ...]:
    """Near each quantile, the roundest value."""
    if not len(ordered):
        return ()
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    spans = list(pairwise(distinct))
    if len(distinct) > most:
        places = (np.arange(1, most)[:, None] + [-LEEWAY, LEEWAY]) / most * len(ordered)
        spans = [(low, high) for low, high in ordered[places.astype(int)] if low < high]
    return tuple(sorted({_roundest(feature, float(low), float(high)) for low, high in spans}))


def _roundest(feature: Feature, above: float, up_to: float) -> float:
    if feature.kind != "date":
        return _roundest_number(above, up_to, feature.kind == "whole")
    if feature.send_day is None:
        return _roundest_day(above, up_to)
    # Placeholders never move, so a cut beside one stands where the real dates end.
    if up_to > LAST_DAY >= above:
        above = up_to = LAST_DAY + 1
    elif above < FIRST_DAY <= up_to:
        above = up_to = FIRST_DAY
    if above == up_to or up_to < FIRST_DAY or above > LAST_DAY:
        return up_to
    # The dates below the cut are a round number of days before the send, or more.
    day = feature.send_day
    return day + 1 - _roundest_number(day - up_to, day - above, whole=True)


def _roundest_number(above: float, up_to: float, whole: bool) -> float:
    middle = (above + up_to) / 2
    largest = math.ceil(math.log10(max(abs(above), abs(up_to))))
    for exponent in range(largest, -1 if whole else largest - 10, -1):
        for step in (5, 1):
            nearest = round(middle / (step * 10.0**exponent))
            for multiple in (nearest, nearest + 1):
                value = float(f"{multiple * step}e{exponent}")
                if np.float32(above) < np.float32(value) <= np.float32(up_to):
                    return value
    return up_to


def _roundest_day(above: float, up_to: float) -> float:
    """The start of a year or of a month, if there is one in the span."""
    for unit in ("Y", "M"):
        start = np.datetime64(int(up_to), "D").astype(f"datetime64[{unit}]").astype("datetime64[D]")
        if (day := float(start.astype(int))) > above:
            return day
    return float(math.ceil((above + up_to) / 2))
