"""Columns that carry the outcome in no set pattern: running totals, differences, ratios, dates.

Each one that is found is set aside and the search repeated, since one leak can hide another.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd

from uplift_core.arrays import Floats, Ints
from uplift_core.data.checks.balance import arm_gap, group_means
from uplift_core.data.checks.leaks import is_earlier_amount
from uplift_core.data.checks.mixes import MOST_CANDIDATES, View, logarithms, trimmed_fit
from uplift_core.data.checks.signs import CLEAR_GAP, FEWEST_OF_A_CLASS, NO_CLEAR_GAP, Probe, Sign
from uplift_core.data.checks.timing import Suspect, lateness
from uplift_core.data.propensity import numeric_view
from uplift_core.randomness import sample_rows
from uplift_core.reading.notes import listed
from uplift_core.reading.questions import AFTER_SEND, BEFORE_SEND

SAMPLE_ROWS = 400_000
SHIFT_FALSE_ALARMS = 0.002
# In standard errors of the A/B difference: a smaller shift would change no advice.
NOTICEABLE_SHIFT = 0.5
TWIN_ROWS, FLOAT32_ERROR = 200, 1e-6
NEARLY_ALL, FEWEST_NEARLY_ALL = 0.8, 20

Judge = Callable[[list[int]], Sign | None]


class LeakSearch:
    """`vouched` columns are known to be from before the send, and `unused` are not features."""

    def __init__(
        self,
        frame: pd.DataFrame,
        arm: Ints,
        outcome: Floats,
        vouched: Collection[str] = (),
        unused: Collection[str] = (),
    ) -> None:
        self.frame, self.vouched, self.unused = frame, vouched, unused
        self.sample = sample_rows(len(arm), SAMPLE_ROWS)
        self.arm, self.outcome = arm[self.sample], outcome[self.sample]
        self.probe = Probe.draw(arm, outcome, self.sample)
        self.probed = frame.iloc[self.probe.rows]
        self.names: list[str] = list(frame.select_dtypes("number"))
        self.plain = View(self.probed[self.names].to_numpy(np.float64))
        self.logs = View(logarithms(self.plain.matrix))

    def carriers(self, columns: Collection[str], dates: Collection[str] = ()) -> list[Suspect]:
        """Those of `columns` that, alone or together, tell too much of the outcome."""
        alone = {name: each for name in columns if (each := self._alone(name, name in dates))}
        # A column that merely looks like a gate may turn out to be part of a sum.
        leaks = {name for name, suspect in alone.items() if suspect.kind == "leak"}
        found, free = [], self._places(set(columns) - leaks)
        while together := next(filter(self._needs_all, self._together(free)), None):
            mix, sign = together
            evidence = _evidence(sign, self._named(mix))
            found.append(self._suspect(mix, evidence, sign.is_beyond_doubt))
            free = [place for place in free if self.names[place] not in found[-1].blamed]
        blamed = {name for suspect in found for name in suspect.blamed}
        return [*(each for name, each in alone.items() if name not in blamed), *found]

    def _needs_all(self, together: tuple[list[int], Sign]) -> bool:
        """Or else one column shows the sign alone, and the others would be blamed with it."""
        mix, sign = together
        alone = filter(None, (self.probe.sign(self.plain.matrix[:, place]) for place in mix))
        return sign.is_beyond_doubt or all(each.kind == "edge" != sign.kind for each in alone)

    def shifts(self, columns: Collection[str], weights: Floats | None) -> list[Suspect]:
        """Those whose prediction of the outcome differs between the arms, as no honest one can.

        `weights` undo a split that was not the same for everyone.
        """
        found, free = [], self._places(columns)
        weights = None if weights is None else weights[self.sample]
        probe = self.probe
        # Without the arms' own means, or the fit could learn the effect from noise.
        means = group_means(probe.arm, probe.outcome)
        regression = self.plain.regression(probe.outcome - means[probe.arm])
        limit = NormalDist().inv_cdf(1 - SHIFT_FALSE_ALARMS / 2 / max(1, int(self.arm.max())))

        def gap(mix: list[int]) -> float:
            values = self.frame[self._named(mix)].iloc[self.sample].to_numpy(np.float64)
            score = self.plain.scaling.apply(values, mix) @ regression.slopes(mix)
            found = arm_gap(score, self.arm, weights)
            return found if found * _correlation(score, self.outcome) > NOTICEABLE_SHIFT else 0

        while (mix := regression.best_mix(free)) and gap(mix) > limit:
            while len(mix) > 1 and gap(fewer := max(_without_one(mix), key=gap)) > limit:
                mix = fewer
            evidence = (
                f"The outcome as predicted from {listed(self._named(mix))} differs between the "
                f"arms, by {gap(mix):.1f} standard errors, which a random split does not do. A "
                "model would take that for the cause, and miss the offer's effect."
            )
            found.append(self._suspect(mix, evidence, False))
            free = [place for place in free if self.names[place] not in found[-1].blamed]
        return found

    def _alone(self, name: str, is_date: bool) -> Suspect | None:
        column = self.probed[name]
        values = numeric_view(column).astype(np.float64)
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        sign = self.probe.sign(values, is_category)
        if sign is None:
            if is_category or not self.probe.is_amount:
                return None
            if self._repeats_outcome(values):
                return Suspect((name,), "It is exactly the outcome for nearly every customer.")
            evidence = "It is never less than the outcome, like a total that includes it."
            return Suspect((name,), evidence) if self._contains_outcome(values) else None
        is_of_zeros = self.probe.is_amount and sign.kind != "amount"
        if is_of_zeros and is_earlier_amount(name, values, self.probe.outcome):
            return None
        evidence = _evidence(sign, [name])
        if sign.kind != "edge":
            return Suspect((name,), evidence, is_sure=sign.is_beyond_doubt)
        is_running = lateness(name) > 0
        likely = AFTER_SEND if is_running or is_date or sign.leaves_rare else BEFORE_SEND
        return Suspect((name,), evidence, "gate", likely, is_sure=is_date and is_running)

    def _repeats_outcome(self, values: Floats) -> bool:
        """A price is the amount of every order too, but it is not zero where there was none."""
        outcome, event = self.probe.outcome, self.probe.event
        same = np.isclose(values, outcome)
        sides = (side for side in (event, ~event) if side.any())
        is_same = all(same[side].mean() > NEARLY_ALL for side in sides)
        return is_same and len(np.unique(outcome[same])) > FEWEST_NEARLY_ALL

    def _contains_outcome(self, values: Floats) -> bool:
        rows = (self.probe.outcome > 0) & ~np.isnan(values)
        amounts, totals = self.probe.outcome[rows], values[rows] * (1 + FLOAT32_ERROR)
        close = np.count_nonzero(amounts > NEARLY_ALL * totals)
        if close < FEWEST_NEARLY_ALL or np.count_nonzero(amounts > totals) > close / 100:
            return False
        # A price is the amount on most rows, and a score from 0 to 5 is bounded anyway.
        is_price = np.isclose(amounts, totals).mean() > 0.5
        by_chance = np.searchsorted(np.sort(totals), amounts).sum() / len(totals)
        return not is_price and by_chance >= FEWEST_NEARLY_ALL

    def _together(self, free: list[int]) -> Iterator[tuple[list[int], Sign]]:
        probe = self.probe
        judges: list[tuple[View, Floats, Callable[[View, Floats, list[int]], Sign | None]]] = []
        if probe.is_amount:
            judges.append((self.plain, probe.outcome, self._sum_sign))
            if probe.event.all():
                judges.append((self.logs, logarithms(probe.outcome[:, None])[:, 0], self._sum_sign))
        if probe.has_classes:
            yield from self._twins(free)
            event = probe.event.astype(float)
            judges += [(view, event, self._departure_sign) for view in (self.plain, self.logs)]
        for view, target, sign_of in judges:
            judge = partial(sign_of, view, target)
            mix = view.regression(target).best_mix(free)
            if len(mix) > 1 and (sign := judge(mix)):
                yield _fewest(mix, sign, judge)

    def _twins(self, free: list[int]) -> Iterator[tuple[list[int], Sign]]:
        """Pairs that are the same, or opposite, until the outcome sets them apart."""
        likeness = np.abs(self.plain.among[np.ix_(free, free)] - np.eye(len(free)))
        closest = np.argsort(-likeness.max(axis=1, initial=0))[:MOST_CANDIDATES]
        places, event = [free[place] for place in closest], self.probe.event
        sizes = np.abs(self.plain.matrix[:, places])
        sides = [sizes[side][sample_rows(side.sum(), TWIN_ROWS)] for side in (event, ~event)]
        for first in range(len(places) - 1):
            alike = [_share_equal(side[:, [first]], side[:, first + 1 :]) for side in sides]
            is_twin = (np.maximum(*alike) > 0.4) & (np.minimum(*alike) < np.maximum(*alike) / 4)
            for second in first + 1 + np.flatnonzero(is_twin):
                apart = np.abs(sizes[:, first] - sizes[:, second])
                filled = ~np.isnan(apart)
                differs = apart[filled] > FLOAT32_ERROR * sizes[filled, first]
                if sign := self.probe.take(filled).sign(differs.astype(float)):
                    # Two figures that agree exactly until the outcome occurs are no forecast.
                    is_sure = sign.kind == "who"
                    yield [places[first], places[second]], replace(sign, is_beyond_doubt=is_sure)

    def _sum_sign(self, view: View, target: Floats, mix: list[int]) -> Sign | None:
        """Whether the amount is a weighted sum of the columns."""
        filled = ~np.isnan(view.matrix[:, mix]).any(axis=1) & ~np.isnan(target)
        columns, probe = view.matrix[filled][:, mix], self.probe.take(filled)
        if probe.event.sum() < FEWEST_OF_A_CLASS:
            return None
        slopes, _ = trimmed_fit(columns[probe.event], target[filled][probe.event])
        sign = probe.sign(columns @ slopes)
        return sign if sign and sign.kind != "edge" else None

    def _departure_sign(self, view: View, _: Floats, mix: list[int]) -> Sign | None:
        """Whether the first column follows from the others, except with or without the outcome."""
        filled = np.asarray(~np.isnan(view.matrix[:, mix]).any(axis=1))
        columns, probe = view.matrix[:, mix][filled], self.probe.take(filled)
        if not probe.has_classes:
            return None
        for side in (~probe.event, probe.event):
            slopes, intercept = trimmed_fit(columns[side, 1:], columns[side, 0])
            departure = columns[:, 0] - columns[:, 1:] @ slopes - intercept
            if sign := probe.sign(departure):
                return sign
        return None

    def _suspect(self, mix: list[int], evidence: str, is_sure: bool) -> Suspect:
        """Arithmetic cannot tell a total from its part, so names and lesser signs are weighed."""
        probe, columns = self.probe, self.plain.standard[:, mix].T
        links = [_correlation(each, probe.outcome) * len(each) ** 0.5 for each in columns]
        gaps = [arm_gap(each, probe.arm, probe.weight) for each in columns]
        blame = {}
        for name, link, gap in zip(self._named(mix), links, gaps, strict=True):
            alone_linked = link > CLEAR_GAP and sum(each > NO_CLEAR_GAP for each in links) == 1
            blame[name] = lateness(name) + alone_linked + (gap > CLEAR_GAP) + 0.0
            blame[name] += 0.5 * (name in self.unused) - 10 * (name in self.vouched)
        ranked = sorted(blame, key=lambda name: -blame[name])
        is_clear = len(ranked) == 1 or blame[ranked[0]] > blame[ranked[1]]
        return Suspect(tuple(ranked), evidence, is_sure=is_sure, is_clear=is_clear)

    def _places(self, names: Collection[str]) -> list[int]:
        return [place for place, name in enumerate(self.names) if name in names]

    def _named(self, mix: list[int]) -> list[str]:
        return [self.names[place] for place in mix]


def _fewest(mix: list[int], sign: Sign, judge: Judge) -> tuple[list[int], Sign]:
    for fewer in _without_one(mix)[::-1] if len(mix) > 2 else []:
        found = judge(fewer)
        if found and (found.kind, found.is_beyond_doubt) == (sign.kind, sign.is_beyond_doubt):
            return _fewest(fewer, found, judge)
    return mix, sign


def _without_one(mix: list[int]) -> list[list[int]]:
    return [[place for place in mix if place != dropped] for dropped in mix]


def _share_equal(column: Floats, others: Floats) -> Floats:
    """Of the rows on which both are filled and one is not zero."""
    equal = np.count_nonzero((column == others) & (column > 0), axis=0)
    return np.asarray(equal / np.count_nonzero(column + others > 0, axis=0).clip(1))


def _correlation(one: Floats, other: Floats) -> float:
    spread = one.std() * other.std()
    return float(abs(np.mean((one - one.mean()) * other)) / spread) if spread else 0.0


def _evidence(sign: Sign, names: list[str]) -> str:
    subject = "It" if len(names) == 1 else f"Taken together, {listed(names)}"
    if sign.kind == "edge":
        which = "its values" if len(names) == 1 else f"the gaps between {listed(names)}"
        return (
            f"At some of {which}, which {sign.share:.0%} of customers have, the outcome hardly "
            "ever varies. A column that is updated after the send does that, and so does a rule "
            "on who can respond."
        )
    what = "who has the outcome" if sign.kind == "who" else "the outcome"
    verb = "explains" if len(names) == 1 else "explain"
    return f"{subject} {verb} {sign.share:.0%} of {what}, which is too good for a forecast."
