"""What a campaign may not exceed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.errors import InputError

# A hundred contacts at 0.10 must fit a budget of 10, though their sum in binary is a hair more.
ROUNDING = 1e-12

BUDGET_RISK = 0.05

# Use and room are vectors: the spend, the contacts, then the customers on each arm from 0.
SPEND, CONTACTS, FIRST_ARM = 0, 1, 2


@dataclass(frozen=True)
class Limits:
    """None is no limit.

    budget          total spend
    max_per_offer   customers, by arm number (1 is the first offer)
    min_return      the profit that every further unit of spend must bring: 0.5 is 50%
    budget_risk     the chance that real spend may have of passing the budget
    """

    budget: float | None = None
    max_contacts: int | None = None
    max_per_offer: Mapping[int, int] = field(default_factory=dict)
    min_return: float = 0.0
    budget_risk: float = BUDGET_RISK

    def __post_init__(self) -> None:
        named = [
            ("budget", self.budget),
            ("cap on contacts", self.max_contacts),
            ("floor on return", self.min_return),
            *(("cap on an offer", cap) for cap in self.max_per_offer.values()),
        ]
        for name, amount in named:
            if amount is not None and not 0 <= amount < math.inf:
                raise InputError(f"The {name} must be a number, zero or more, but is {amount}.")
        if not 0 < self.budget_risk <= 0.5:
            raise InputError("The risk of going over budget must be above 0% and at most 50%.")

    @property
    def are_set(self) -> bool:
        return self != Limits(budget_risk=self.budget_risk)

    def scaled(self, factor: float) -> "Limits":
        """The same limits per customer, for a population `factor` times the size."""

        def customers(cap: int) -> int:
            return math.floor(cap * factor * (1 + ROUNDING))

        return replace(
            self,
            budget=None if self.budget is None else self.budget * factor,
            max_contacts=None if self.max_contacts is None else customers(self.max_contacts),
            max_per_offer={arm: customers(cap) for arm, cap in self.max_per_offer.items()},
        )

    @property
    def hurdle(self) -> float:
        """Just under `min_return`, so that a return of exactly that much clears it."""
        return self.min_return * (1 - ROUNDING)

    def remaining(self, arms: int) -> Floats:
        remaining = np.full(FIRST_ARM + arms, np.inf)
        if self.budget is not None:
            remaining[SPEND] = self.budget * (1 + ROUNDING)
        if self.max_contacts is not None:
            remaining[CONTACTS] = math.floor(self.max_contacts)
        for arm, cap in self.max_per_offer.items():
            if arm not in range(1, arms):
                raise InputError(f"There is a cap on offer {arm}, but offers are 1 to {arms - 1}.")
            remaining[FIRST_ARM + arm] = math.floor(cap)
        return remaining
