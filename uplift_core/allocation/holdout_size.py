"""How many of the targeted to hold out: a sharper measurement against profit given up."""

import math
from dataclasses import dataclass

from uplift_core.errors import InputError
from uplift_core.metrics.estimate import critical_value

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
