"""How many customers the next test needs."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from uplift_core.errors import InputError
from uplift_core.metrics.estimate import critical_value


@dataclass(frozen=True)
class SampleSize:
    """Equal arms, the control among them."""

    per_arm: int
    arms: int

    @property
    def customers(self) -> int:
        return self.per_arm * self.arms


def plan_for_rate(base_rate: float, uplift: float, arms: int = 2, power: float = 0.8) -> SampleSize:
    """For a yes/no outcome. `uplift` is the smallest change worth finding: 0.01 is one point."""
    offer_rate = base_rate + uplift
    if not 0 < base_rate < 1:
        raise InputError("The base rate must lie between 0% and 100%.")
    if not 0 <= offer_rate <= 1:
        raise InputError("The base rate plus the uplift must lie between 0% and 100%.")
    variance = base_rate * (1 - base_rate) + offer_rate * (1 - offer_rate)
    return _plan(variance, uplift, arms, power)


def plan_for_amount(spread: float, uplift: float, arms: int = 2, power: float = 0.8) -> SampleSize:
    """For a numeric outcome. `spread` is its standard deviation over all customers, zeros too."""
    if not 0 < spread < math.inf:
        raise InputError("The outcome's standard deviation must be above zero.")
    return _plan(2 * spread**2, uplift, arms, power)


def _plan(variance: float, uplift: float, arms: int, power: float) -> SampleSize:
    """Enough for an offer's 95% interval, allowing for the other offers, to exclude zero."""
    if not 0 < abs(uplift) < math.inf:
        raise InputError("Give the smallest uplift worth finding. It cannot be zero.")
    if arms < 2:
        raise InputError("A test needs at least two arms: the control and one offer.")
    if not 0.5 <= power < 1:
        raise InputError("The chance of finding the uplift must be at least 50% and below 100%.")
    standard_errors = critical_value(arms - 1) + NormalDist().inv_cdf(power)
    return SampleSize(math.ceil(variance * (standard_errors / uplift) ** 2), arms)
