from dataclasses import replace

import numpy as np
import pytest

from uplift_core.campaign.measurement import Cell, power_sums, rare_event, total_effect
from uplift_core.data import demo
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import INDEPENDENT_ROWS
from uplift_core.metrics.policy_value import best_arm
from uplift_core.store.runs import require_run
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import advise, model_policy
from uplift_core.study.projection import project
from uplift_core.study.spending import calibrate_costs, chance_above, contact_costs


@pytest.mark.parametrize("comes_true", [0.0, 1.0])
def test_a_richer_audience_is_credited_as_far_as_the_model_came_true(comes_true):
    rng = np.random.default_rng(0)
    predicted = rng.normal(1, 1, 20_000)
    scores = 2 + comes_true * (predicted - 1) + rng.normal(0, 3, 20_000)
    total = project(scores, predicted, np.arange(20_000), 100, 300).estimate(INDEPENDENT_ROWS)
    assert total.low < 100 * (2 + 2 * comes_true) < total.high < total.low + 25


def test_an_audience_like_the_reference_rows_gets_their_mean():
    scores, predicted = np.array([9.0, 1, 2, 6]), np.array([0.0, 1, 2, 3])
    assert project(scores, predicted, np.array([1, 2, 3]), 30, 60).value == pytest.approx(90)


def test_the_interval_covers_even_when_the_held_out_have_few_buyers():
    rng, covered = np.random.default_rng(0), 0
    group = np.repeat([0, 1], [3_000, 150])
    for _ in range(1_000):
        orders = (rng.random(len(group)) < np.where(group, 0.015, 0.02)) * 30.0
        contacted, held_out = map(Cell, power_sums(orders, group, 2))
        total, variance = total_effect([(contacted, held_out)], rare_event([contacted, held_out]))
        covered += abs(total - 3_000 * 0.005 * 30) < 1.96 * variance**0.5
    assert 930 <= covered <= 995


def test_redemptions_that_a_model_understates_are_corrected(trained):
    dr_scores = DRScores(require_run(trained).study, demo.ECONOMICS)
    policy = model_policy(dr_scores, dr_scores.study.plan.lead)
    advice, contact = (
        advise(dr_scores, policy, dr_scores.study.out_of_fold),
        contact_costs(dr_scores),
    )
    arm = best_arm(advice.priority)
    understated = replace(advice, spend=contact + 0.7 * (advice.spend - contact))
    costs = calibrate_costs(dr_scores, understated, arm)
    own = np.arange(len(arm)), arm
    corrected = costs.cost(understated.spend - contact)[own].sum()
    assert corrected == pytest.approx(dr_scores.spend[own].sum(), rel=0.01)
    assert costs.factor > 1.3


def test_the_chance_of_going_over():
    assert chance_above(INDEPENDENT_ROWS.around(100, 10), 100) == pytest.approx(0.5)
    assert chance_above(INDEPENDENT_ROWS.around(100, 10), 120) == pytest.approx(0.02275, abs=1e-5)
    assert chance_above(Estimate(100, 100, 100), 100) == 0
