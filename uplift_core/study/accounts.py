"""A study under one set of costs: each held-out customer's profit and spend under every arm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.economics import Economics, Pricing, over_nothing
from uplift_core.policy.value import robust_scores
from uplift_core.study.customers import Customers
from uplift_core.study.money import check_economics, realised_money
from uplift_core.study.study import Study


@dataclass(frozen=True, eq=False)
class Accounts:
    """`profit`, `spend` and `outcome` are (rows, arms) doubly robust scores.

    The first two are over sending nothing, and leave out the fixed cost.
    """

    study: Study
    economics: Economics

    def __post_init__(self) -> None:
        check_economics(self.study.judged, self.economics)

    @property
    def audience_size(self) -> int:
        return self.economics.audience_size or self.study.test_rows

    @property
    def fixed_cost_each(self) -> float:
        return self.economics.fixed_cost / self.audience_size

    def pricing(self, customers: Customers) -> Pricing:
        judged = self.study.judged
        return customers.outlook.pricing(
            self.economics, judged.arm_names, customers.columns, judged.is_negated
        )

    @cached_property
    def _own_pricing(self) -> Pricing:
        return self.pricing(self.study.held_out)

    @cached_property
    def _realised(self) -> tuple[Floats, Floats]:
        return realised_money(self.study.judged, self.economics, self._own_pricing)

    def _scores(self, expected: Floats, realised: Floats) -> Floats:
        judged = self.study.judged
        return robust_scores(expected, judged.arm, realised, judged.propensity)

    @cached_property
    def profit(self) -> Floats:
        expected = self._own_pricing.profit(self.study.held_out.outlook.outcome)
        return over_nothing(self._scores(expected, self._realised[0]))

    @cached_property
    def single_actions(self) -> Floats:
        """`profit` where an arm goes to everyone, so that an offer bears the fixed cost."""
        return self.profit - self.fixed_cost_each * (np.arange(self.profit.shape[1]) > 0)

    @cached_property
    def spend(self) -> Floats:
        expected = self._own_pricing.spend(self.study.held_out.outlook.outcome)
        return over_nothing(self._scores(expected, self._realised[1]))

    @cached_property
    def outcome(self) -> Floats:
        return self._scores(self.study.held_out.outlook.outcome, self.study.judged.outcome)

    @cached_property
    def stakes(self) -> float:
        """A size to measure gains against: the dearest offer, or a fifth of business as usual."""
        judged = self.study.judged
        usual = self._realised[0][judged.arm == 0].mean()
        if judged.is_yes_no and (rate := judged.outcome[judged.arm == 0].mean()) > 0.5:
            # Where most stay or buy anyway, only the others are there to be won.
            usual *= (1 - rate) / rate
        return float(max(np.abs(self.spend.mean(axis=0)).max(), 0.2 * abs(usual)))
