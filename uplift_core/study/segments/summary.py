"""The rules that are shown, each with its size, its offer and its measured uplift."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from uplift_core.arrays import Ints
from uplift_core.metrics.estimate import Estimate
from uplift_core.study.accounts import Accounts
from uplift_core.study.segments.conditions import Rule
from uplift_core.study.segments.measuring import uplift_among, uplift_scores
from uplift_core.study.segments.offers import best_offers
from uplift_core.study.study import Study

FALSE_CLAIMS = 0.05


@dataclass(frozen=True)
class Segment:
    """share   of all customers
    offer   the arm that earns most here at the present costs, which may be the control
    uplift  by offer, on rows that had no say in the rules; more is better
    clear   those of the uplifts that are beyond chance, allowing for how many are looked at
    """

    rule: Rule
    share: float
    offer: str
    uplift: dict[str, Estimate | None]
    clear: dict[str, Estimate]

    @property
    def responds_to(self) -> dict[str, Estimate]:
        return {offer: uplift for offer, uplift in self.clear.items() if uplift.value > 0}

    @property
    def put_off_by(self) -> dict[str, Estimate]:
        return {offer: uplift for offer, uplift in self.clear.items() if uplift.value < 0}


@dataclass(frozen=True)
class Segmentation:
    """segments   from the most responsive; they never overlap, and cover everyone
    confirmed  they differ on the measuring rows too; if not, they are not to be shown as findings
    overall    each offer's uplift over all judged rows
    """

    segments: list[Segment]
    confirmed: bool
    overall: dict[str, Estimate | None]
    choosing_rows: int
    measuring_rows: int


def find_segments(accounts: Accounts) -> Segmentation:
    study = accounts.study
    tree = study.segment_trees.shown
    is_in = [tree.leaf == number for number in range(len(tree.rules))]
    choosing = [np.flatnonzero(members & tree.grown_on) for members in is_in]
    measuring = [np.flatnonzero(members & ~tree.grown_on) for members in is_in]
    uplifts = [uplift_among(study, rows) for rows in measuring]
    offers = best_offers(tree, accounts.profit)
    segments = [
        Segment(rule, float(members.mean()), study.arm_names[arm], uplift, clear)
        for rule, members, arm, uplift, clear in zip(
            tree.rules, is_in, offers, uplifts, _beyond_chance(uplifts), strict=True
        )
    ]
    return Segmentation(
        segments=sorted(segments, key=_best_uplift, reverse=True),
        confirmed=len(segments) > 1 and _differences_recur(study, choosing, measuring),
        overall=uplift_among(study, np.arange(len(study.judged))),
        choosing_rows=sum(map(len, choosing)),
        measuring_rows=sum(map(len, measuring)),
    )


def _best_uplift(segment: Segment) -> float:
    return max((uplift.value for uplift in segment.uplift.values() if uplift), default=0)


def _beyond_chance(uplifts: list[dict[str, Estimate | None]]) -> list[dict[str, Estimate]]:
    """Benjamini and Hochberg's rule, over every segment and offer."""
    measured = [
        (place, offer, uplift)
        for place, by_offer in enumerate(uplifts)
        for offer, uplift in by_offer.items()
        if uplift and uplift.standard_error > 0
    ]
    chances = [2 * ndtr(-abs(uplift.value) / uplift.standard_error) for *_, uplift in measured]
    adjusted = np.atleast_1d(false_discovery_control(chances))
    clear: list[dict[str, Estimate]] = [{} for _ in uplifts]
    for (place, offer, uplift), chance in zip(measured, adjusted, strict=True):
        if chance < FALSE_CLAIMS and not uplift.low <= 0 <= uplift.high:
            clear[place][offer] = uplift
    return clear


def _differences_recur(study: Study, choosing: list[Ints], measuring: list[Ints]) -> bool:
    """Whether the uplift seen while choosing the rules predicts that of the other rows."""
    seen = np.array([uplift_scores(study, rows).mean(axis=0) for rows in choosing])
    promised = np.repeat(seen, list(map(len, measuring)), axis=0)
    found = uplift_scores(study, np.concatenate(measuring))
    agreement = ((promised - promised.mean(axis=0)) * (found - found.mean(axis=0))).sum(axis=1)
    return Estimate.of_mean(agreement).low > 0
