"""What an outcome is worth and what each offer costs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.errors import InputError
from uplift_core.outcome import PLAIN, Outcome


@dataclass(frozen=True)
class Economics:
    """Costs are keyed by arm name; an arm that is not named costs nothing.

    value            of one unit of the outcome: a number, or the name of a column
    margin           the share of that value which is profit
    conversion_cost  an amount paid on each purchase
    discount_share   a share of each purchase's value, given away
    fixed_cost       paid once, if anyone is contacted
    audience_size    the customers that a campaign will be chosen from; None is the test's size
    """

    value: float | str = 1.0
    margin: float = 1.0
    contact_cost: dict[str, float] = field(default_factory=dict)
    conversion_cost: dict[str, float] = field(default_factory=dict)
    discount_share: dict[str, float] = field(default_factory=dict)
    fixed_cost: float = 0.0
    audience_size: int | None = None
    currency: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.value, str) and not 0 < self.value < math.inf:
            raise InputError("The value of a conversion must be a number above zero.")
        if not 0 < self.margin <= 1:
            raise InputError("The margin must be above 0% and at most 100%.")
        amounts = (*self.contact_cost.values(), *self.conversion_cost.values(), self.fixed_cost)
        if not all(0 <= amount < math.inf for amount in amounts):
            raise InputError("A cost must be a number, zero or more.")
        if not all(0 <= share <= 1 for share in self.discount_share.values()):
            raise InputError("A discount must be from 0% to 100%.")
        if self.audience_size is not None and self.audience_size < 1:
            raise InputError("The size of the audience must be 1 or more.")

    @property
    def has_costs(self) -> bool:
        """Whether any has been entered. A margin is one: it takes off the cost of the goods."""
        by_arm = self.contact_cost or self.conversion_cost or self.discount_share
        return bool(by_arm or self.fixed_cost or self.margin < 1)

    @property
    def gain_word(self) -> str:
        """What to call a gain in front of the user. Before any cost is taken off, not profit."""
        return "profit" if self.has_costs else "value"

    @property
    def per_customer(self) -> "Economics":
        """Only what can change a customer's best offer."""
        contact, conversion, discount = (
            {arm: cost for arm, cost in costs.items() if cost}
            for costs in (self.contact_cost, self.conversion_cost, self.discount_share)
        )
        return Economics(self.value, self.margin, contact, conversion, discount)

    @classmethod
    def of(
        cls,
        value: float | str,
        contact_cost: Mapping[Any, Any] | None,
        conversion_cost: Mapping[Any, Any] | None,
        **rest: Any,
    ) -> "Economics":
        """From costs as people write them: a conversion cost may be 5 or "10%"."""
        amounts, shares = {}, {}
        for arm, cost in (conversion_cost or {}).items():
            if str(cost).strip().endswith("%"):
                shares[str(arm)] = _number(str(cost).strip()[:-1], arm) / 100
            else:
                amounts[str(arm)] = _number(cost, arm)
        contact = {str(arm): _number(cost, arm) for arm, cost in (contact_cost or {}).items()}
        return cls(
            value, contact_cost=contact, conversion_cost=amounts, discount_share=shares, **rest
        )

    def prices(self, arm_names: tuple[Any, ...], outcome: Outcome = PLAIN) -> "Prices":
        """A discount is a cost even where it is a share of an amount whose sign was turned."""
        names = [str(name) for name in arm_names]
        costs = (self.contact_cost, self.conversion_cost, self.discount_share)
        if unknown := sorted({arm for cost in costs for arm in cost} - set(names)):
            raise InputError(
                f"A cost is given for {unknown[0]!r}, which is not an arm of this test. "
                f"The arms are {', '.join(map(repr, names))}."
            )
        contact, amount, share = (np.array([cost.get(n, 0.0) for n in names]) for cost in costs)
        return Prices(self.margin, contact, amount, share * outcome.amount_sign, outcome)


@dataclass(frozen=True, eq=False)
class Prices:
    """Economics by arm number. Revenue is value times outcome; `bought` is 0 to 1."""

    margin: float
    contact: Floats
    amount: Floats
    share: Floats
    outcome: Outcome = PLAIN

    @property
    def control_has_costs(self) -> bool:
        return bool(self.contact[0] or self.amount[0] or self.share[0])

    def realised(self, value: float | Floats, y: Floats, arm: Ints) -> tuple[Floats, Floats]:
        """Each row's profit and spend under the arm that it got. In `y`, more is better."""
        amounts = value * y, self.outcome.purchases(y), arm
        return self.profit(*amounts), self.spend(*amounts)

    def spend(self, revenue: Floats, bought: Floats, arm: Ints | slice = slice(None)) -> Floats:
        """With `arm`, one figure a row; without, the arrays have a column for each arm."""
        return _total(self.share[arm] * revenue, self.amount[arm], bought, self.contact[arm])

    def profit(self, revenue: Floats, bought: Floats, arm: Ints | slice = slice(None)) -> Floats:
        kept = (self.margin - self.share)[arm] * revenue
        return _total(kept, -self.amount[arm], bought, -self.contact[arm])


def _total(amounts: Floats, per_purchase: Floats, bought: Floats, per_contact: Floats) -> Floats:
    """Adds to `amounts` in place, since a new array of this size costs more than the sums."""
    if per_purchase.any():
        amounts += per_purchase * bought
    amounts += per_contact
    return amounts


@dataclass(frozen=True, eq=False)
class Pricing:
    """Prices for particular customers, from what is known of them before the send.

    value     a number, (rows, 1) when known, or (rows, arms) when it is a predicted order value
    purchase  (rows, arms): the chance of any purchase; None where the outcome is that chance
    """

    prices: Prices
    value: float | Floats
    purchase: Floats | None

    def _expected(self, outcomes: Floats) -> tuple[Floats, Floats]:
        if self.purchase is None:
            outcomes = outcomes.clip(0, 1)
        revenue = np.multiply(self.value, outcomes, dtype=np.float64)
        return revenue, outcomes if self.purchase is None else self.purchase

    def profit(self, outcomes: Floats) -> Floats:
        return self.prices.profit(*self._expected(outcomes))

    def spend(self, outcomes: Floats) -> Floats:
        return self.prices.spend(*self._expected(outcomes))


def over_nothing(by_arm: Floats) -> Floats:
    """Each arm's figure less the control's."""
    return by_arm - by_arm[:, :1]


def _number(cost: Any, arm: Any) -> float:
    try:
        return float(cost)
    except (TypeError, ValueError):
        raise InputError(
            f"The cost of {arm!r} must be a number such as 0.15, not {cost!r}."
        ) from None
