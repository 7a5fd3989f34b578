from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.metrics.estimate import Estimate
from uplift_core.models.catalogue import ModelSpec
from uplift_core.outcome import Outcome
from uplift_core.study.backtest import UNDATED, cut_periods, period_results, pooled, roll_forward
from uplift_core.study.plan import Plan

PLAN = Plan((ModelSpec("t", "t", {"base_learner": "linear"}),))
ROWS = 6000
DAY = np.repeat([0.0, 1.0, 2.0], ROWS // 3)


def dated_test(chance_of_offer, rate):
    rng = np.random.default_rng(0)
    keen = rng.integers(2, size=ROWS)
    arm = (rng.random(ROWS) < chance_of_offer).astype(np.int8)
    outcome = (rng.random(ROWS) < rate(keen, arm)).astype(float)
    features = pd.DataFrame({"keen": keen, "sent": DAY}, dtype=np.float32)
    ids = pd.Series(np.arange(ROWS), name="row")
    chances = share_of_own_arm(arm)
    return Experiment(
        features, arm, outcome, chances, ("No", "Mail"), Outcome.of("y", outcome), ids, features[[]]
    )


def backtest(test):
    return list(roll_forward(test, "sent", 3, PLAN, Economics()))


def profit(study, policy):
    return period_results(study, Economics())[policy].profit


def test_periods_are_of_about_equal_size_and_never_split_a_day():
    days = np.array([9, 1, 1.5, 2, 3, np.nan, 4, 4.9, 9])
    assert cut_periods(days, 2).tolist() == [1, 0, 0, 0, 0, UNDATED, 1, 1, 1]


def test_a_few_waves_each_get_a_period_whatever_their_size():
    assert cut_periods(np.array([1.0] * 20 + [5, 9]), 5).tolist() == [0] * 20 + [1, 2]


@pytest.mark.parametrize(("days", "periods"), [([3, 3.5], 2), ([np.nan], 2), ([1, 2], 1)])
def test_one_day_or_one_period_is_refused(days, periods):
    with pytest.raises(InputError, match="backtest"):
        cut_periods(np.array(days, float), periods)


def test_a_response_that_turns_round_is_not_foreseen():
    def rate(keen, arm):
        return 0.5 + 0.3 * arm * (2 * keen - 1) * np.where(DAY == 2, -1, 1)

    (second, steady), (third, turned) = backtest(dated_test(0.5, rate))
    assert (second.first_day, second.past_rows, third.past_rows) == (date(1970, 1, 2), 2000, 4000)
    assert profit(steady, "t").value == approx(0.15, abs=0.05)
    assert profit(turned, "t").value == approx(-0.15, abs=0.05)
    assert list(turned.eval_rows.features) == ["keen"]


def test_a_split_that_changes_with_the_season_is_not_taken_for_an_effect():
    test = dated_test(np.where(DAY == 2, 0.85, 0.3), lambda keen, arm: np.where(DAY == 2, 0.7, 0.1))
    found = profit(backtest(test)[-1][1], "everyone:Mail")
    assert found.low < 0 < found.high < 0.2


def test_a_period_that_lacks_an_arm_is_marked_and_the_next_is_judged():
    test = dated_test(np.where(DAY == 1, 0, 0.5), lambda keen, arm: 0.2 + 0.2 * arm)
    (lacking, nothing), (whole, study) = backtest(test)
    assert (lacking.problem, nothing) == ("Nobody got “Mail” in this period.", None)
    assert whole.problem == ""
    assert profit(study, "everyone:Mail").value == approx(0.2, abs=0.06)


def test_the_fixed_cost_is_shared_as_it_is_over_the_whole_test():
    _, study = backtest(dated_test(0.5, lambda keen, arm: 0.2 + 0.2 * arm))[0]
    dearer = period_results(study, replace(Economics(), fixed_cost=600.0))["everyone:Mail"]
    assert profit(study, "everyone:Mail").value - dearer.profit.value == approx(600 / ROWS)


def test_periods_are_pooled_by_their_customers():
    found = pooled([Estimate(4, -8, 16), Estimate(8, 8 - 16 / 3, 8 + 16 / 3)], [100, 300])
    assert (found.value, found.low, found.high) == approx((7, 2, 12))
