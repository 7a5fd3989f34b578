from dataclasses import replace

import numpy as np
import pytest

from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import FOLD_INFLATION
from uplift_core.metrics.qini import compare_rankings, qini_value
from uplift_core.metrics.ranking import Ranking

ROWS = 2000


def simulated(seed, kind="yes/no", slope=0.3):
    """The uplift is slope * score, so the true Qini value is treated rows * slope / 12."""
    random = np.random.default_rng(seed)
    score = random.random(ROWS)
    chance = np.where(score > 0.5, 0.8, 0.3) if kind == "unequal" else np.full(ROWS, 0.7)
    treated = random.random(ROWS) < chance
    mean = 0.1 + 0.3 * score + slope * score * treated
    if kind == "low noise":
        return Ranking(mean + random.normal(0, 0.01, ROWS), treated, score)
    outcome = (random.random(ROWS) < mean).astype(float)
    weight = 1 / np.where(treated, chance, 1 - chance) if kind == "unequal" else None
    return Ranking(outcome, treated, score, weight)


def qini_difference(first, second):
    first, second = compare_rankings({"first": first, "second": second})
    return second.against_best.times(-1) if first.is_best else first.against_best


@pytest.mark.parametrize("kind", ["yes/no", "low noise", "unequal"])
def test_the_interval_covers_the_true_qini_value(kind):
    truth = ROWS * (0.55 if kind == "unequal" else 0.7) * 0.3 / 12
    found = [qini_value(simulated(seed, kind)) for seed in range(400)]
    assert 0.92 <= np.mean([each.low <= truth <= each.high for each in found]) <= 0.98


def test_a_paired_difference_has_the_spread_that_it_claims():
    found = []
    for seed in range(300):
        ranking = simulated(seed)
        blurred = ranking.score + np.random.default_rng([seed, 1]).normal(0, 0.1, ROWS)
        found.append(qini_difference(ranking, replace(ranking, score=blurred)))
    claimed = np.mean([each.standard_error for each in found])
    assert claimed == pytest.approx(np.std([each.value for each in found]), rel=0.12)
    assert claimed < qini_value(ranking).standard_error / 2


def test_a_constant_score_is_worth_exactly_nothing():
    fold = np.arange(ROWS) % 5
    assert qini_value(replace(simulated(0), score=fold * 1.0, fold=fold)) == Estimate(0, 0, 0)


def test_folds_widen_the_interval():
    whole = qini_value(simulated(1))
    folded = qini_value(replace(simulated(1), fold=np.arange(ROWS) % 5))
    assert folded.standard_error == pytest.approx(FOLD_INFLATION * whole.standard_error, rel=0.03)


def test_a_baseline_narrows_the_interval():
    ranking = simulated(2)
    wealth = np.random.default_rng(99).normal(0, 5, ROWS)
    noisy = replace(ranking, outcome=ranking.outcome + wealth)
    adjusted = qini_value(replace(noisy, baseline=wealth))
    assert adjusted.value == pytest.approx(qini_value(ranking).value)
    assert adjusted.standard_error < qini_value(noisy).standard_error / 5


def test_a_comparison_tells_good_models_from_useless_ones():
    ranking = simulated(3, "low noise")
    noise = np.random.default_rng(99).random(ROWS)
    best, twin, useless = compare_rankings(
        {"best": ranking, "twin": replace(ranking), "useless": replace(ranking, score=noise)}
    )
    assert best.is_best and best.beats_random and best.tied_with_best
    assert twin.tied_with_best and not twin.is_best
    assert not useless.beats_random and not useless.tied_with_best


def test_the_best_of_many_useless_models_seldom_beats_random():
    wins = 0
    for seed in range(100):
        ranking = simulated(seed, slope=0)
        scores = np.random.default_rng([seed, 1]).random((8, ROWS))
        models = {str(index): replace(ranking, score=score) for index, score in enumerate(scores)}
        wins += any(standing.beats_random for standing in compare_rankings(models))
    assert wins <= 6
