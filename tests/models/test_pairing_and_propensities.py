"""What the public functions make of a propensity, and of pandas inputs."""

import numpy as np
import pandas as pd
import pytest

from uplift_core import InputError, NetValueXLearner, TLearner, auuc_table, erupt, uplift_curve
from uplift_core.metrics.propensity_checks import own_chances

ROWS = 12_000


def drawn(by_stratum, rows=ROWS):
    """Each row's stratum, its chances of every arm, and its arm."""
    rng = np.random.default_rng(3)
    stratum = rng.integers(len(by_stratum), size=rows)
    chances = np.array(by_stratum)[stratum]
    return stratum, chances, (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)


@pytest.mark.parametrize(
    "by_stratum",
    [
        [(0.8, 0.2), (0.2, 0.8)],
        [(0.65, 0.35), (0.1, 0.9)],  # Taken for the own arm's, these add up all the same.
        [(0.55, 0.45), (0.45, 0.55)],
        [(0.15, 0.85)],
        [(0.98, 0.02), (0.9, 0.1)],
        [(0.46, 0.27, 0.27), (0.14, 0.43, 0.43)],
        [(0.7, 0.1, 0.2), (0.1, 0.3, 0.6)],
    ],
)
def test_the_chance_of_an_offer_and_of_the_own_arm_come_to_the_same(by_stratum):
    _, chances, arm = drawn(by_stratum)
    own = chances[np.arange(ROWS), arm]
    assert (own_chances(own, arm) == own).all()
    assert own_chances(1 - chances[:, 0], arm) == pytest.approx(own, rel=0.05)
    if chances.shape[1] == 2:
        assert own_chances(chances[:, 0], arm) == pytest.approx(own)


@pytest.mark.parametrize("by_stratum", [[(0.47, 0.47, 0.06)], [(0.2, 0.5, 0.3), (0.6, 0.2, 0.2)]])
def test_two_arms_of_three_keep_their_chances(by_stratum):
    _, chances, arm = drawn(by_stratum, 100_000)
    own = chances[np.arange(len(arm)), arm][arm < 2]
    assert (own_chances(own, arm[arm < 2]) == own).all()


def test_chances_that_fit_neither_meaning_are_refused():
    _, _, arm = drawn([(0.15, 0.85)])
    with pytest.raises(InputError, match="does not fit"):
        TLearner().fit(np.zeros((ROWS, 1)), np.arange(ROWS), arm, propensity=np.full(ROWS, 0.5))


def test_the_chance_of_being_treated_finds_no_effect_where_there_is_none():
    loyal, chances, arm = drawn([(0.8, 0.2), (0.2, 0.8)])
    rng, treated = np.random.default_rng(4), chances[:, 1]
    y, x = rng.random(ROWS) < 0.1 + 0.5 * loyal, rng.normal(size=(ROWS, 2))
    assert abs(TLearner().fit(x, y, arm, propensity=treated).predict(x)[1].mean()) < 0.04
    assert abs(uplift_curve(y, arm, x[:, 0], treated)["lift"].iloc[-1]) < 0.04
    assert abs(auuc_table(y, arm, x[:, 0], treated).loc["lift", "random"]) < 0.04
    for policy in (0, 1):
        assert erupt(y, arm, np.full(ROWS, policy), treated).value == pytest.approx(0.35, abs=0.03)


def fit(learner):
    return lambda y, arm, x, chance: learner.fit(x.to_frame(), y, arm, chance, chance)


@pytest.mark.parametrize("shuffled", range(4))
@pytest.mark.parametrize(
    "call", [uplift_curve, auuc_table, erupt, fit(TLearner()), fit(NetValueXLearner())]
)
def test_pandas_inputs_in_another_order_are_refused(call, shuffled):
    rows = np.arange(40)
    given = [pd.Series(each) for each in (rows % 3, rows % 2, rows // 20, np.full(40, 0.5))]
    given[shuffled] = given[shuffled].iloc[::-1]
    with pytest.raises(InputError, match="different indexes"):
        call(*given)
    given[shuffled] = given[shuffled].sort_index()
    call(*given)
