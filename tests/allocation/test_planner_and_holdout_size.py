import math

import numpy as np
import pytest

from uplift_core.errors import InputError
from uplift_core.metrics.estimate import critical_value
from uplift_core.metrics.power import HoldoutTradeoff, plan_for_amount, plan_for_rate


def test_a_plan_matches_a_hand_worked_one():
    assert plan_for_rate(0.10, 0.02).customers == 2 * 3839  # 0.1956 * (2.8016 / 0.02) ** 2


@pytest.mark.parametrize(
    ("base", "uplift", "arms", "power"),
    [(0.1, 0.02, 2, 0.8), (0.01, 0.005, 4, 0.8), (0.3, -0.05, 3, 0.9)],
)
def test_a_planned_test_finds_a_change_of_rate_as_often_as_promised(base, uplift, arms, power):
    rows = plan_for_rate(base, uplift, arms, power).per_arm
    rates = np.random.default_rng(0).binomial(rows, [base, base + uplift], (20_000, 2)) / rows
    error = np.sqrt((rates * (1 - rates)).sum(axis=1) / rows)
    found = np.abs(rates[:, 1] - rates[:, 0]) > critical_value(arms - 1) * error
    assert found.mean() == pytest.approx(power, abs=0.015)


def test_a_planned_test_finds_a_change_of_amount_as_often_as_promised():
    rows = plan_for_amount(spread=10, uplift=2, arms=3).per_arm
    control, offer = np.random.default_rng(0).exponential(10, (2, 4000, rows))
    error = np.sqrt((control.var(axis=1) + offer.var(axis=1)) / rows)
    found = offer.mean(axis=1) + 2 - control.mean(axis=1) > critical_value(2) * error
    assert found.mean() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    "arguments", [(0, 0.1), (0.95, 0.1), (0.1, 0), (0.1, math.nan), (0.1, 0.1, 1), (0.1, 0.1, 2, 1)]
)
def test_an_impossible_plan_is_refused(arguments):
    with pytest.raises(InputError):
        plan_for_rate(*arguments)


def test_the_holdouts_margin_matches_simulated_measurements():
    option = HoldoutTradeoff(1000, profit=0.5, contacted_spread=4, held_out_spread=3).at(0.2)
    random = np.random.default_rng(0)
    contacted, held_out = random.normal(0.5, 4, (3000, 800)), random.normal(0, 3, (3000, 200))
    measured = 800 * (contacted.mean(axis=1) - held_out.mean(axis=1))
    assert (option.profit, option.profit_given_up) == (400, 100)
    assert np.mean(np.abs(measured - 400) <= option.margin) == pytest.approx(0.95, abs=0.015)


def test_the_proposed_holdout_is_the_smallest_that_can_show_the_profit():
    tradeoff = HoldoutTradeoff(100_000, profit=0.2, contacted_spread=4, held_out_spread=4)
    assert tradeoff.proposed().share == 0.04
    assert not tradeoff.at(0.03).can_show_profit
    assert tradeoff.at(0).margin == math.inf
    too_small = HoldoutTradeoff(500, 0.2, 4, 4).proposed()
    assert (too_small.share, too_small.can_show_profit) == (0.1, False)
