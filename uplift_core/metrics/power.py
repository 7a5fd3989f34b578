"""Power: how many customers the next test needs, and how many a campaign should hold out."""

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


PROPOSABLE_SHARES = tuple(percent / 100 for percent in range(1, 21))
FEWEST_HELD_OUT = 100

# An interval of plus or minus 70% of the true profit excludes zero four times in five.
WANTED_MARGIN = 0.7


@dataclass(frozen=True)
class HoldoutOption:
    """Totals. `margin` is half the width of the 95% interval for the measured `profit`."""

    share: float
    held_out: int
    profit: float
    profit_given_up: float
    margin: float

    @property
    def can_show_profit(self) -> bool:
        return self.held_out >= FEWEST_HELD_OUT and self.margin <= WANTED_MARGIN * self.profit


@dataclass(frozen=True)
class HoldoutTradeoff:
    """All but `targeted` are per targeted customer.

    The spreads are the standard deviations of realised profit with the offer and without it.
    """

    targeted: int
    profit: float
    contacted_spread: float
    held_out_spread: float

    def at(self, share: float) -> HoldoutOption:
        if not 0 <= share < 1:
            raise InputError("The hold-out must be at least 0% and below 100%.")
        held_out = round(share * self.targeted)
        contacted = self.targeted - held_out
        margin = math.inf
        if held_out and contacted:
            variance = self.contacted_spread**2 / contacted + self.held_out_spread**2 / held_out
            margin = critical_value() * contacted * math.sqrt(variance)
        return HoldoutOption(
            share, held_out, contacted * self.profit, held_out * self.profit, margin
        )

    def proposed(self) -> HoldoutOption:
        """The smallest share likely to show the profit.

        Where none is, a tenth: more would give up profit and still settle nothing.
        """
        options = (self.at(share) for share in PROPOSABLE_SHARES)
        return next((option for option in options if option.can_show_profit), self.at(0.1))
