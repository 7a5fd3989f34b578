from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from uplift_core.errors import InputError
from uplift_core.metrics.chart_lines import chart_lines, perfect_curve, true_curve
from uplift_core.metrics.curves import NO_CLEAR_EFFECT, area_table, auuc_table, uplift_curve
from uplift_core.metrics.ranking import Ranking, doubly_robust_baseline
from uplift_core.metrics.steps import Steps
from uplift_core.metrics.sums import BinSums

SCORE = [3] * 4 + [2] * 4 + [1] * 4
TREATED = [1, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0]
Y = [1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 0]


def simulated(seed, rows=4000):
    random = np.random.default_rng(seed)
    score = random.random(rows)
    treated = random.random(rows) < 0.7
    outcome = random.random(rows) < 0.2 + 0.3 * score * treated
    return Ranking(outcome.astype(float), treated, score)


def test_curves_and_areas_match_a_hand_worked_example():
    curve = uplift_curve(Y, np.array(TREATED, dtype=bool), pd.Series(SCORE, index=range(5, 17)))
    assert list(curve) == ["share", "qini", "gain", "lift"]
    expected = [[0, 0, 0, 1], [1 / 3, 2, 4, 1], [2 / 3, 7 / 3, 56 / 15, 7 / 15], [1, 2, 4, 1 / 3]]
    np.testing.assert_allclose(curve, expected)
    table = auuc_table(Y, TREATED, SCORE)
    assert list(table.loc["qini", ["auuc", "random", "aecu"]]) == pytest.approx([16 / 9, 1, 7 / 9])
    assert table.loc["lift", "random"] == pytest.approx(1 / 3)


def test_points_before_both_arms_appear_lie_on_a_line_from_the_origin():
    curve = uplift_curve([1, 1, 0, 0], [1, 1, 0, 0], [4, 3, 2, 1])
    np.testing.assert_allclose(curve["qini"], [0, 2 / 3, 4 / 3, 2, 2])
    np.testing.assert_allclose(curve["lift"], 1)


@pytest.mark.parametrize("spread", [1e-15, 1e-13, 1e-9, 1, 1e300])
def test_the_fast_sort_equals_a_plain_one_even_for_scores_that_barely_differ(spread):
    random = np.random.default_rng(0)
    close = random.choice([-1, 1], 3000) * (1 + spread * random.integers(0, 500, 3000))
    score = np.concatenate([close, [0.0, -0.0, 5e-324, -5e-324]])
    steps = Steps.of(score)
    np.testing.assert_array_equal(score[steps.order], np.sort(score)[::-1])
    np.testing.assert_array_equal(steps.sizes, np.unique(score, return_counts=True)[1][::-1])
    assert len(set(steps.order)) == len(score)


def test_row_order_never_matters():
    ranking = simulated(0)
    columns = (ranking.outcome, ranking.treated, ranking.score.round(1))
    order = np.argsort(ranking.outcome)
    pd.testing.assert_frame_equal(
        uplift_curve(*columns), uplift_curve(*(column[order] for column in columns))
    )


def test_a_score_that_is_constant_within_each_fold_earns_exactly_nothing():
    fold = np.random.default_rng(0).integers(0, 5, 4000)
    ranking = replace(simulated(1), score=fold * 0.1, fold=fold)
    assert (area_table(ranking)["aecu"] == 0).all()


def test_shifting_one_folds_scores_changes_nothing():
    ranking = replace(simulated(2), fold=np.arange(4000) % 3)
    shifted = replace(ranking, score=ranking.score + 10 * ranking.fold)
    pd.testing.assert_frame_equal(area_table(ranking), area_table(shifted))


def test_one_propensity_for_everyone_is_the_same_as_none():
    ranking = simulated(3)
    columns = (ranking.outcome, ranking.treated, ranking.score)
    weighted = uplift_curve(*columns, np.where(ranking.treated, 0.7, 0.3))
    pd.testing.assert_frame_equal(weighted, uplift_curve(*columns))


def test_propensities_remove_an_effect_that_only_unequal_assignment_made():
    random = np.random.default_rng(4)
    loyal = random.random(40_000) < 0.5
    chance = np.where(loyal, 0.8, 0.2)
    treated = random.random(40_000) < chance
    y = random.random(40_000) < np.where(loyal, 0.5, 0.1)
    own_chance = np.where(treated, chance, 1 - chance)
    assert uplift_curve(y, treated, loyal)["lift"].iloc[-1] > 0.2
    assert abs(uplift_curve(y, treated, loyal, own_chance)["lift"].iloc[-1]) < 0.02
    assert abs(uplift_curve(y, treated, loyal, chance)["lift"].iloc[-1]) < 0.02


def test_normalising_is_withheld_unless_the_overall_effect_is_clear():
    unclear = auuc_table(Y, TREATED, SCORE)
    assert np.isnan(unclear.loc["qini", "normalised"])
    assert unclear.loc["qini", "note"] == NO_CLEAR_EFFECT
    assert chart_lines(Ranking.checked(Y, TREATED, SCORE))["gain"].normalised is None
    clear = area_table(simulated(5)).loc["qini"]
    assert clear["normalised"] == pytest.approx(clear["auuc"] / (2 * clear["random"]))
    assert chart_lines(simulated(5))["qini"].normalised["value"].iloc[-1] == pytest.approx(1)


def test_sums_of_partitions_give_the_same_curve_as_all_rows():
    ranking = simulated(6)
    row_bin = ((1 - ranking.score) * 20).astype(int)
    first, second = (
        BinSums.of_bins(row_bin[rows], 20, ranking.outcome[rows], ranking.treated[rows])
        for rows in (slice(0, 7), slice(7, None))
    )
    whole = replace(ranking, score=-row_bin.astype(float))
    np.testing.assert_allclose((first + second).curves().qini, whole.curves.qini)


def test_chart_lines_are_thin_and_their_band_covers_the_true_lift():
    covered = []
    for seed in range(200):
        line = chart_lines(simulated(seed, 2000))["lift"].raw
        point = line.iloc[60]
        covered.append(point["low"] <= 0.3 * (1 - point["share"] / 2) <= point["high"])
    assert len(line) == 201
    assert 0.91 <= np.mean(covered) <= 0.99


def test_thinning_keeps_both_ends_of_a_long_tie():
    ranking = simulated(7)
    tied = replace(ranking, score=np.maximum(ranking.score, 0.6))
    share = chart_lines(tied)["qini"].raw["share"]
    assert share.iloc[-2] == pytest.approx((ranking.score > 0.6).mean())


def test_reference_curves_match_hand_worked_ones():
    ranking = Ranking.checked(Y, TREATED, SCORE)
    np.testing.assert_allclose(perfect_curve(ranking)["qini"], [0, 4, 4, 2])
    assert perfect_curve(replace(ranking, outcome=ranking.outcome * 2)) is None
    truth = true_curve(ranking, np.repeat([0.0, 0.5, -0.25], 4))
    np.testing.assert_allclose(truth["gain"], [0, 2, 2, 1])
    np.testing.assert_allclose(truth["qini"], [0, 1, 1, 0.5])


def test_the_baseline_turns_weighted_residuals_into_doubly_robust_effects():
    y, control_mean, treated_mean, chance = 1.0, 0.2, 0.5, 0.8
    residual = y - doubly_robust_baseline(control_mean, treated_mean, chance)
    assert residual / chance == pytest.approx(0.3 + (y - treated_mean) / chance)
    assert -residual / (1 - chance) == pytest.approx(0.3 - (y - control_mean) / (1 - chance))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, np.nan], [1, 0], [1, 2]), "`y` has blank"),
        (([1, 0], [1, 0], [1, None]), "`score` has blank"),
        (([1, 0], [1, 0], [1, 2, 3]), "same number of rows"),
        (([1, 0], [1, 1], [1, 2]), "one arm has none"),
        (([], [], []), "one arm has none"),
        (([1, 0], [2, 0], [1, 2]), "1 or True"),
        (([1, 0], ["mail", "none"], [1, 2]), "must hold numbers"),
        (([1, 0], [1, 0], [[1, 2], [3, 4]]), "one column"),
        (([1, 0], [1, 0], [1, 2], [0.5, 0]), "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        uplift_curve(*arguments)
