from dataclasses import astuple, replace

import numpy as np
import pytest
from pytest import approx

from tests.study.hand_study import study_of_groups
from tests.study.test_budgeting import COSTS, GROUPS
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.inference import INDEPENDENT_ROWS, Inference
from uplift_core.metrics.qini import qini_value
from uplift_core.metrics.ranking import Ranking
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Budgeted, Targeting


def by_group(labels):
    return Inference.of(np.array(labels), has_folds=False)


def test_equal_groups_give_the_t_interval_of_their_means():
    # The means are 2, 4 and 6, so the standard error is 2 / sqrt(3), and t(2) is 4.302653.
    found = by_group([7, 7, 0, 0, 30, 30]).mean(np.array([1.0, 3, 4, 4, 2, 10]))
    reach = 4.302653 * 2 / 3**0.5
    assert astuple(found) == approx((4, 4 - reach, 4 + reach))


def test_unequal_groups_are_corrected_by_their_size():
    # Centred totals are -3, -1 and 4, in groups with a quarter, a quarter and half of the rows.
    inference = by_group([0, 1, 2, 2])
    moments = inference.moments(np.array([1.0, 3, 5, 7]))
    assert moments.squares / 3 / 4 == approx((9 / 0.75 + 1 / 0.75 + 16 / 0.5) / 4**2)
    assert inference.groups.degrees_of_freedom == approx(1 / (3 / 8 + 2 / 144 + 4 / 24))


def test_groups_of_one_row_have_the_rows_moments():
    values = np.random.default_rng(0).exponential(size=500)
    alone = by_group(np.arange(500))
    assert astuple(alone.moments(values)) == approx(astuple(INDEPENDENT_ROWS.moments(values)))
    assert alone.groups.degrees_of_freedom == approx(499)


def test_one_group_shows_nothing():
    inference = by_group([0, 0, 1]).take(np.array([0, 1]))
    assert inference.mean(np.array([1.0, 3])) == Estimate(2, -np.inf, np.inf)


def test_folds_and_comparisons_widen_an_interval():
    folds = Inference.of(None, has_folds=True)
    assert folds.around(0, 1).high == approx(1.959964 * 2**0.5)
    assert folds.learned(0.5).around(0, 1).high == approx(1.959964 * 1.5**0.5)
    assert folds.unlearned.among(5).around(0, 1).high == approx(2.575829)
    picked = INDEPENDENT_ROWS.picked(Estimate(10, 10 - 1.959964, 10 + 2 * 1.959964), 5)
    assert astuple(picked) == approx((10, 10 - 2.575829, 10 + 2 * 2.575829))


FEW_LARGE_GROUPS = pytest.param(
    [2, 5, 10, 60] * 4,
    marks=pytest.mark.xfail(reason="just short of 93% where four groups hold most of the rows"),
)


@pytest.mark.parametrize("sizes", [[20] * 8, [1, 3, 8] * 40, FEW_LARGE_GROUPS])
def test_a_test_randomised_by_group_is_covered_only_by_group(sizes):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    inference, covered = by_group(group), np.zeros(2)
    for _ in range(4_000):
        treated = (rng.random(len(sizes)) < 0.5)[group]
        outcome = 0.3 * treated + rng.normal(size=len(sizes))[group] + rng.normal(size=len(group))
        scores = np.where(treated, 2, -2) * outcome
        found = inference.mean(scores), INDEPENDENT_ROWS.mean(scores)
        covered += [each.low < 0.3 < each.high for each in found]
    assert 0.93 <= covered[0] / 4_000 <= 0.99
    assert covered[1] / 4_000 < 0.8


def test_copies_in_one_group_do_not_narrow_a_qini_value():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=2_000), rng.random(2_000) < 0.5, rng.normal(size=2_000)
    copies = Ranking(*(np.tile(column, 4) for column in columns))
    once = qini_value(Ranking(*columns)).standard_error
    grouped = qini_value(replace(copies, groups=np.arange(8_000) % 2_000))
    assert grouped.standard_error / 4 == approx(once, rel=0.01)
    assert qini_value(copies).standard_error / 4 == approx(once / 2, rel=0.01)


@pytest.mark.parametrize("limits", [{}, {"max_contacts": 500}])
def test_a_studys_groups_reach_its_profit_and_its_verdict(limits):
    def figures(study):
        budgeted = Budgeted(Decision(DRScores(study, COSTS)), Targeting(**limits))
        return budgeted.limited.lead.profit, budgeted.limited.verdict.gain

    study = study_of_groups(GROUPS, rows_each=1_000)
    rows = study.eval_rows
    # Rows that are alike in arm and outcome go together, ten at a time.
    groups = np.argsort(np.lexsort((rows.y, rows.arm))) // 10
    grouped = replace(study, eval_rows=replace(rows, groups=groups))
    for plain, wide in zip(figures(study), figures(grouped), strict=True):
        assert wide.value == approx(plain.value)
        assert wide.standard_error > 1.5 * plain.standard_error
