"""Personalise, give one offer to everyone, or send nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import Inference

Kind = Literal["personalise", "single_offer", "no_offer"]
# A gain from personalising is worth finding if it is this share of what is at stake.
WORTH_FINDING = 0.25
# Where a campaign earns next to nothing, a gain is still little below this share of its stakes.
LITTLE = 0.05
# Standard errors between no effect and one that is found four times in five.
DETECTABLE = 2.8


@dataclass(frozen=True)
class Verdict:
    """Amounts are per customer.

    best_arm          the best single action; 0 is sending nothing
    gain              what the personal policy adds over that action
    best_offers       the offers, from the one that earns most when given to everyone
    over_second       what the first of those earns over the second; None with one offer
    customers_needed  the size of test that would settle it; None where this one did
    """

    kind: Kind
    best_arm: int
    gain: Estimate
    best_offers: list[int]
    over_second: Estimate | None
    customers_needed: int | None

    @property
    def conclusive(self) -> bool:
        return self.customers_needed is None


@dataclass(frozen=True, eq=False)
class VerdictEvidence:
    """All that a verdict needs to know of the rows' profit scores.

    averages           under each arm for everyone
    gains              of the personal policy over each of those
    variance_between   of a row's score under one arm less that under another
    """

    rows: int
    averages: Floats
    gains: list[Estimate]
    variance_between: Callable[[int, int], float]


def weigh(
    evidence: VerdictEvidence, inference: Inference, costs: Floats, customers: int
) -> Verdict:
    """`costs` are each single action's. Which of those looks best is itself partly luck.

    So the policy must beat every one of them, or the best by enough to allow for picking it.
    """
    averages, gains = evidence.averages, evidence.gains
    order = np.argsort(-averages, kind="stable").tolist()
    best, offers = order[0], [arm for arm in order if arm]
    gain, over_second = gains[best], _over_second(evidence, offers, inference.unlearned)
    stakes = max(abs(averages[offers[0]]), abs(costs[offers[0]]))
    least = max(min(each.low for each in gains), inference.picked(gain, len(gains)).low)
    # Rounding alone must not count as a gain when the policy is a single action.
    if least > 1e-9 * stakes:
        return Verdict("personalise", best, gain, offers, over_second, None)
    # A model that finds nothing has a gain of exactly zero however small the test. So ask what
    # the test could have seen, had half the customers been switched to the next best action.
    switched = evidence.variance_between(best, order[1]) / 2
    unseen = inference.inflation * (switched / evidence.rows) ** 0.5
    little = max(WORTH_FINDING * averages[best], LITTLE * stakes)
    growth = []
    if gain.high > little or gain.low > 1e-9 * stakes:
        growth.append(_growth(gain.standard_error, max(gain.value, little - min(gain.value, 0))))
    if inference.critical_value * unseen > WORTH_FINDING * stakes:
        growth.append(_growth(unseen, max(gain.value, WORTH_FINDING * stakes)))
    needed = _round_up(customers * max(1.5, *growth)) if growth else None
    return Verdict("single_offer" if best else "no_offer", best, gain, offers, over_second, needed)


def _over_second(
    evidence: VerdictEvidence, offers: list[int], inference: Inference
) -> Estimate | None:
    if len(offers) < 2:
        return None
    first, second = offers[:2]
    error = (evidence.variance_between(first, second) / evidence.rows) ** 0.5
    lead = evidence.averages[first] - evidence.averages[second]
    return inference.among(math.comb(len(offers), 2)).around(lead, error)


def _growth(error: float, gain: float) -> float:
    """How many times larger a test would find `gain`. Stakes lost in the noise count as noise."""
    return (DETECTABLE * error / max(gain, WORTH_FINDING * error)) ** 2 if error else 0.0


def _round_up(count: float) -> int:
    """To two significant digits."""
    unit = int(10 ** max(math.floor(math.log10(count)) - 1, 0))
    return math.ceil(count / unit) * unit
