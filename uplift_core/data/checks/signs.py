"""The signs that one series of numbers, a column or a mix of columns, carries the outcome."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.data.checks.balance import arm_gap
from uplift_core.outcome import is_yes_no
from uplift_core.randomness import sample_rows

ROWS_OF_A_CLASS = 3_000
FEWEST_OF_A_CLASS = 20
MOST_BINS_OF_A_CLASS = 32
# Shares of the outcome's variance. An honest predictor at r = 0.9 explains 0.81.
TOO_MUCH_OF_WHO, TOO_MUCH_OF_AMOUNT, ALL_OF_AMOUNT = 0.86, 0.96, 0.998
CLEAR_GAP, NO_CLEAR_GAP = 4, 3  # Standard errors.
# An edge: the share of cases that may stray beyond it, and how many would be there without it.
STRAYS, FEWEST_MISSING, SMALLEST_GAP = 0.005, 30, 0.05
NEAR_SHARE, FEWEST_NEAR, SHEER = 0.03, 15, 0.6


@dataclass(frozen=True)
class Sign:
    """who: it tells who has the outcome. amount: how much. edge: beyond a value, nobody has.

    `share` is of the variance explained or, for an edge, of the customers beyond it.
    `leaves_rare` says that those all have the rarer result, which a rule seldom brings about.
    """

    kind: Literal["who", "amount", "edge"]
    share: float
    is_beyond_doubt: bool = False
    leaves_rare: bool = False


@dataclass(frozen=True, eq=False)
class Probe:
    """A sample with enough customers both with and without the outcome, however rare either is."""

    rows: Ints
    arm: Ints
    outcome: Floats
    weight: Floats
    is_amount: bool

    @classmethod
    def draw(cls, arm: Ints, outcome: Floats, among: Ints) -> "Probe":
        event = outcome[among] != 0
        classes = [rows for rows in (among[event], among[~event]) if len(rows)]
        drawn = [rows[sample_rows(len(rows), ROWS_OF_A_CLASS)] for rows in classes]
        weights = [np.full(len(d), len(c) / len(d)) for c, d in zip(classes, drawn, strict=True)]
        rows = np.concatenate(drawn)
        is_amount = not is_yes_no(outcome[among])
        return cls(rows, arm[rows], outcome[rows], np.concatenate(weights), is_amount)

    def take(self, kept: Flags) -> "Probe":
        arm, outcome = self.arm[kept], self.outcome[kept]
        return Probe(self.rows[kept], arm, outcome, self.weight[kept], self.is_amount)

    @cached_property
    def event(self) -> Flags:
        return np.asarray(self.outcome != 0)

    @cached_property
    def has_classes(self) -> bool:
        return FEWEST_OF_A_CLASS <= self.event.sum() <= len(self.event) - FEWEST_OF_A_CLASS

    @cached_property
    def _outcome_ranks(self) -> Floats:
        return _standard_ranks(self.outcome)

    def sign(self, values: Floats, is_category: bool = False) -> Sign | None:
        if is_category:
            levels = np.nan_to_num(values + 1).astype(np.intp)
            is_few = levels.max() <= MOST_BINS_OF_A_CLASS
            return self._tells_who(levels) or (self.edge(self._rates(levels)) if is_few else None)
        filled = ~np.isnan(values)
        known = self if filled.all() else self.take(filled)
        return (
            known._tells_amount(values[filled])
            or (self._tells_who(self._bins(values)) if self.has_classes else None)
            or known.edge(values[filled])
        )

    def _bins(self, values: Floats) -> Ints:
        """Fine wherever either class is dense. A value that many rows share has its own."""
        filled = ~np.isnan(values)
        count = min(MOST_BINS_OF_A_CLASS, min(self.event.sum(), (~self.event).sum()) // 10)
        parts = [np.sort(values[filled & side]) for side in (self.event, ~self.event)]
        cuts = [part[np.arange(1, count) * len(part) // count] for part in parts if len(part)]
        ends = [part[[0, -1]] for part in parts if len(part)]
        edges = np.unique(np.concatenate([[-np.inf], *cuts, *ends]))
        bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
        return np.where(filled, bins + 1, 0)

    def _rates(self, bins: Ints) -> Floats:
        rows = np.bincount(bins, self.weight).clip(1)
        return np.asarray((np.bincount(bins, self.weight * self.event) / rows)[bins])

    def _tells_who(self, bins: Ints) -> Sign | None:
        if not self.has_classes:
            return None
        own, base = self.weight * self.event, np.average(self.event, weights=self.weight)
        # Each row is judged by the other rows of its bin.
        others = np.bincount(bins, self.weight)[bins] - self.weight
        rate = (np.bincount(bins, own)[bins] - own + 0.01 * base) / (others + 0.01)
        share = 1 - np.average((self.event - rate) ** 2, weights=self.weight) / (base * (1 - base))
        if share < TOO_MUCH_OF_WHO:
            return None
        fitted = self._rates(bins)
        if self._leaves_the_effect(fitted, self.event - fitted):
            return None
        # Who spends at all can be as steady as a subscription. A yes or a no never is.
        return Sign("who", float(share), not self.is_amount)

    def _tells_amount(self, values: Floats) -> Sign | None:
        if not self.is_amount or len(values) < 2 * FEWEST_OF_A_CLASS:
            return None
        ranks = _standard_ranks(values)
        slope = float(np.mean(ranks * self._outcome_ranks))
        if slope**2 < TOO_MUCH_OF_AMOUNT:
            return None
        # Zeros in the same places bring any two orders close, so the amounts must agree too.
        if self.has_classes:
            spent = (_standard_ranks(each[self.event]) for each in (values, self.outcome))
            if np.mean(np.multiply(*spent)) ** 2 < TOO_MUCH_OF_AMOUNT:
                return None
        if self._leaves_the_effect(ranks, self._outcome_ranks - slope * ranks):
            return None
        return Sign("amount", slope**2, slope**2 >= ALL_OF_AMOUNT)

    def _leaves_the_effect(self, fitted: Floats, rest: Floats) -> bool:
        """What carries the outcome carries the offer's effect too. An honest predictor does not."""
        is_balanced = arm_gap(fitted, self.arm, self.weight) < NO_CLEAR_GAP
        return is_balanced and arm_gap(rest, self.arm, self.weight) > CLEAR_GAP

    def edge(self, values: Floats) -> Sign | None:
        """An honest predictor's chances fade away. These fall from their full height to nothing."""
        if not self.has_classes:
            return None
        order = np.argsort(values)
        for rows, ordered in ((order, values[order]), (order[::-1], -values[order[::-1]])):
            for cases in (self.event[rows], ~self.event[rows]):
                if share := _share_below_an_edge(ordered, cases, self.weight[rows]):
                    is_common = np.average(cases, weights=self.weight[rows]) > 0.5
                    return Sign("edge", share, leaves_rare=bool(is_common))
        return None


def _share_below_an_edge(ordered: Floats, cases: Flags, weight: Floats) -> float:
    places = np.flatnonzero(cases)
    strays = int(STRAYS * len(places))
    near = strays + max(FEWEST_NEAR, int(NEAR_SHARE * len(places)))
    start = int(np.searchsorted(ordered, ordered[places[strays]]))
    end = int(np.searchsorted(ordered, ordered[places[near]], "right"))
    below, total = weight[:start].sum(), weight.sum()
    near_rate = cases[start:end].sum() / weight[start:end].sum()
    is_sheer = near_rate >= SHEER * cases[start:].sum() / (total - below)
    is_empty = near_rate * below >= FEWEST_MISSING + 10 * cases[:start].sum()
    return float(below / total) if is_sheer and is_empty and below >= SMALLEST_GAP * total else 0.0


def _standard_ranks(values: Floats) -> Floats:
    ranks = pd.Series(values).rank().to_numpy()
    return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1))
