import numpy as np
import pytest

from tests.study.hand_verdict import reach_verdict
from uplift_core.metrics.policy_value import aipw_scores, best_arm, best_on_other_folds


def verdict_for(effect, rows, personal_choice=None):
    rng = np.random.default_rng(0)
    single = np.column_stack([np.zeros(rows), effect(np.arange(rows)) + rng.normal(0, 0.7, rows)])
    choice = np.ones(rows, int) if personal_choice is None else personal_choice(np.arange(rows))
    return reach_verdict(single[np.arange(rows), choice], single, 2**0.5, np.array([0, 0.02]), rows)


def test_a_clear_gain_over_every_single_action_is_personalised():
    verdict = verdict_for(lambda row: np.where(row % 2, 0.2, -0.1), 20_000, lambda row: row % 2)
    assert (verdict.kind, verdict.best_arm, verdict.conclusive) == ("personalise", 1, True)
    assert verdict.gain.value == pytest.approx(0.05, abs=0.01)


def test_no_gain_is_told_from_too_small_a_test():
    large, small = (verdict_for(lambda row: 0.08, rows) for rows in (100_000, 1_000))
    assert large.kind == small.kind == "single_offer"
    assert large.conclusive
    assert not small.conclusive
    assert verdict_for(lambda row: 0.08, 2 * small.customers_needed).conclusive


def test_an_offer_that_loses_is_not_sent():
    assert verdict_for(lambda row: -0.05, 50_000).kind == "no_offer"


def test_doubly_robust_scores_by_hand():
    expected = np.array([[1.0, 2.0], [3.0, 5.0]])
    scores = aipw_scores(expected, np.array([1, 0]), np.array([4.0, 2.0]), np.array([0.8, 0.2]))
    np.testing.assert_allclose(scores, [[1, 2 + 2 / 0.8], [3 - 1 / 0.2, 5]])


def test_a_fold_has_no_say_in_its_own_best_offer():
    scores = np.array([[0, 9, 0], [0, 0, 1], [0, 0, 1.0]])
    assert list(best_on_other_folds(scores, np.arange(3), slice(1, None))) == [2, 1, 1]


def test_a_tie_goes_to_the_control():
    assert list(best_arm(np.array([[0, 0, 0], [0, 1, 1], [0, -1, 2.0]]))) == [0, 1, 2]
