"""Personalise, give one offer to everyone, or send nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.metrics.estimate import Estimate, critical_value

Kind = Literal["personalise", "single_offer", "no_offer"]
# A gain from personalising is worth finding if it is this share of what is at stake.
WORTH_FINDING = 0.25
# Standard errors between no effect and one that is found four times in five.
DETECTABLE = 2.8


@dataclass(frozen=True)
class Verdict:
    """Amounts are per customer.

    best_arm          the best single action; 0 is sending nothing
    gain              what the personal policy adds over that action
    worth_finding     the smallest such gain that would matter
    customers_needed  the size of test that would settle it; None where this one did
    """

    kind: Kind
    best_arm: int
    gain: Estimate
    worth_finding: float
    customers_needed: int | None

    @property
    def conclusive(self) -> bool:
        return self.customers_needed is None


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a verdict needs to know of the rows' profit scores.

    averages           under each arm for everyone
    gains              of the personal policy over each of those
    variance_between   of a row's score under one arm less that under another
    """

    rows: int
    averages: Floats
    gains: list[Estimate]
    variance_between: Callable[[int, int], float]


def reach_verdict(
    personal: Floats, single: Floats, inflation: float, stakes: float, customers: int
) -> Verdict:
    """From each row's profit score under the personal policy and, (rows, arms), under each arm."""
    evidence = Evidence(
        rows=len(single),
        averages=single.mean(axis=0),
        gains=[Estimate.of_mean(personal - action, inflation) for action in single.T],
        variance_between=lambda first, second: (single[:, first] - single[:, second]).var(),
    )
    return weigh(evidence, inflation, stakes, customers)


def weigh(evidence: Evidence, inflation: float, stakes: float, customers: int) -> Verdict:
    """The policy must beat every single action, not only the one that looks best.

    Which one looks best is itself partly luck.
    """
    averages, gains = evidence.averages, evidence.gains
    best, runner_up = np.argsort(-averages, kind="stable")[:2]
    gain = gains[best]
    worth_finding = WORTH_FINDING * max(stakes, float(np.abs(averages).max()))
    # Rounding alone must not count as a gain when the policy is a single action.
    if all(each.low > 1e-9 * worth_finding for each in gains):
        return Verdict("personalise", int(best), gain, worth_finding, None)
    # A model that finds nothing has a gain of exactly zero however small the test. So ask what
    # the test could have seen, had half the customers been switched to the next best action.
    switched = evidence.variance_between(best, runner_up) / 2
    error = max(inflation * (switched / evidence.rows) ** 0.5, gain.standard_error)
    needed = None
    if max(gain.high, critical_value() * error) > worth_finding > 0:
        growth = (DETECTABLE * error / max(gain.value, worth_finding)) ** 2
        needed = _round_up(customers * max(growth, 1.5))
    return Verdict("single_offer" if best else "no_offer", int(best), gain, worth_finding, needed)


def _round_up(count: float) -> int:
    """To two significant digits."""
    unit = int(10 ** max(math.floor(math.log10(count)) - 1, 0))
    return math.ceil(count / unit) * unit
