"""A study under one set of costs: each test customer's profit and spend under every arm."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uplift_core.arrays import Floats
from uplift_core.economics import Economics, Pricing, over_nothing
from uplift_core.metrics.policy_value import aipw_scores
from uplift_core.study.realised import check_economics, realised_money
from uplift_core.study.study import Customers, Study


@dataclass(frozen=True, eq=False)
class DRScores:
    """`profit`, `spend` and `outcome` are (rows, arms) doubly robust (AIPW) scores.

    The first two leave out the fixed cost. Profit is over the control's, while spend is all that a
    budget must cover: where the control is an offer, that costs something too.
    """

    study: Study
    economics: Economics

    def __post_init__(self) -> None:
        check_economics(self.study.eval_rows, self.economics)

    @property
    def audience_size(self) -> int:
        return self.economics.audience_size or self.study.test_rows

    @property
    def fixed_cost_each(self) -> float:
        return self.economics.fixed_cost / self.audience_size

    def pricing(self, customers: Customers) -> Pricing:
        eval_rows = self.study.eval_rows
        return customers.nuisances.pricing(
            self.economics, eval_rows.arm_names, customers.columns, eval_rows.outcome
        )

    @cached_property
    def _own_pricing(self) -> Pricing:
        return self.pricing(self.study.out_of_fold)

    @cached_property
    def _realised(self) -> tuple[Floats, Floats]:
        return realised_money(self.study.eval_rows, self.economics, self._own_pricing)

    def _scores(self, expected: Floats, realised: Floats) -> Floats:
        eval_rows = self.study.eval_rows
        return aipw_scores(expected, eval_rows.arm, realised, eval_rows.propensity)

    @cached_property
    def profit(self) -> Floats:
        expected = self._own_pricing.profit(self.study.out_of_fold.nuisances.outcome)
        return over_nothing(self._scores(expected, self.realised_profit))

    @cached_property
    def single_actions(self) -> Floats:
        """`profit` where an arm goes to everyone, so that an offer bears the fixed cost."""
        return self.profit - self.fixed_cost_each * (np.arange(self.profit.shape[1]) > 0)

    @cached_property
    def spend(self) -> Floats:
        expected = self._own_pricing.spend(self.study.out_of_fold.nuisances.outcome)
        return self._scores(expected, self.realised_spend)

    @property
    def realised_profit(self) -> Floats:
        return self._realised[0]

    @property
    def realised_spend(self) -> Floats:
        """On each row, under the arm that it got."""
        return self._realised[1]

    @cached_property
    def single_costs(self) -> Floats:
        """What each arm costs a customer, over the control, where it goes to everyone."""
        return over_nothing(self.spend.mean(axis=0)[None])[0]

    @property
    def control_has_costs(self) -> bool:
        return self.economics.prices(self.study.arm_names).control_has_costs

    @cached_property
    def outcome(self) -> Floats:
        return self._scores(self.study.out_of_fold.nuisances.outcome, self.study.eval_rows.y)

    @cached_property
    def uplift(self) -> Floats:
        return over_nothing(self.outcome)

    @cached_property
    def negligible(self) -> float:
        """An amount per customer that can only be rounding."""
        return 1e-9 * sum(float(np.abs(amounts).mean()) for amounts in self._realised) + 1e-30
