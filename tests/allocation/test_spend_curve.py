import numpy as np
import pandas as pd
import pytest

from tests.allocation.one_block import allocate
from uplift_core.allocation.blocks import tiebreak_of
from uplift_core.allocation.limits import Limits
from uplift_core.allocation.spend_curve import spend_curve
from uplift_core.metrics.inference import Inference


def hashes(rows):
    return tiebreak_of(pd.Series(np.arange(rows)), 0)


def test_moves_are_ordered_by_predictions_and_valued_by_results():
    gain = np.array([[0, 4, 6], [0, 2, 1], [0, -1, -1.0]])
    cost = np.array([[0, 1, 3.0]] * 3)
    realised = np.array([[0, 3, 0], [0, 6, 0], [0, -6, 0.0]])
    curve = spend_curve(gain, cost, realised, cost, hashes(3))
    np.testing.assert_allclose(curve["budget"] * 3, [0, 1, 2, 4])
    np.testing.assert_allclose(curve["profit"] * 3, [0, 3, 9, 6])
    np.testing.assert_allclose(curve["contacted"] * 3, [0, 1, 2, 2])
    np.testing.assert_allclose(curve["untargeted"] * 3, [0, 1, 2, 3])
    assert tuple(curve[["budget", "profit"]].iloc[-1]) == pytest.approx((4 / 3, 2))


def test_each_point_is_what_allocating_its_budget_would_earn():
    rows = 70_000
    random = np.random.default_rng(0)
    gain = random.normal(size=(rows, 3)) * [0, 1, 2]
    cost = random.uniform(0.5, 1, (rows, 3)) * [0, 1, 3]
    realised = gain + random.normal(size=(rows, 3)) * [0, 5, 5]
    points = spend_curve(gain, cost, realised, cost, hashes(rows), inference=Inference(inflation=2))
    assert len(points) == 201
    for point in points.iloc[[20, 120, 200]].itertuples():
        arm = allocate(gain, cost, hashes(rows), Limits(point.budget * rows))
        earned = realised[np.arange(rows), arm]
        assert point.profit == pytest.approx(earned.mean(), abs=1e-3)
        assert point.high - point.profit == pytest.approx(2 * 1.96 * earned.std() / rows**0.5, 1e-2)


def test_one_uplift_for_everyone_earns_the_same_as_no_targeting():
    gain, cost = np.tile([0, 1, 3.0], (5000, 1)), np.tile([0, 0, 4.0], (5000, 1))
    points = spend_curve(gain, cost, gain, cost, hashes(5000))
    assert list(points.loc[1, ["spend", "profit", "contacted"]]) == [0, 1, 1]
    assert len(points) > 150
    np.testing.assert_allclose(points["profit"][1:], points["untargeted"][1:])


def test_with_nothing_to_gain_the_best_spend_is_zero():
    gain, cost = np.tile([0, -1.0], (10, 1)), np.tile([0, 1.0], (10, 1))
    curve = spend_curve(gain, cost, gain, cost, hashes(10))
    assert curve[["budget", "profit", "low", "high"]].to_numpy().tolist() == [[0, 0, 0, 0]]
