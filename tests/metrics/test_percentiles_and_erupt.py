from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from uplift_core.errors import InputError
from uplift_core.metrics.erupt import erupt
from uplift_core.metrics.percentiles import (
    score_histogram,
    top_overlap,
    uplift_at_top,
    uplift_by_percentile,
)
from uplift_core.metrics.ranking import Ranking

RANKING = Ranking.checked(
    y=[1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 0],
    treated=[1, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0, 0],
    score=[3] * 4 + [2] * 4 + [1] * 4,
)


def test_bins_hold_observed_differences_and_never_split_a_tie():
    table = uplift_by_percentile(RANKING, bins=10)
    np.testing.assert_allclose(table["uplift"], [1, -1 / 3, -1 / 3])
    np.testing.assert_allclose(table["predicted"], [3, 2, 1])
    np.testing.assert_allclose(table["share_to"], [1 / 3, 2 / 3, 1])
    assert list(table["treated_rows"]) == [2, 3, 1]
    assert table["treated_rate_low"][0] == pytest.approx(2 / (2 + 1.96**2), abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_a_bin_that_lacks_an_arm_is_marked_and_spoils_nothing_else():
    ranking = Ranking.checked([1, 0, 1, 0, 0, 1], [1, 1, 1, 0, 1, 0], [6, 5, 4, 3, 2, 1])
    table = uplift_by_percentile(ranking, bins=3)
    assert list(table["lacks_arm"]) == [True, False, False]
    np.testing.assert_allclose(table["uplift"], [np.nan, 1, -1])
    assert table["treated_rate"][0] == 0.5
    assert uplift_at_top(ranking, 0.5) is None


def test_rows_tied_at_the_cut_share_the_places_left():
    assert uplift_at_top(RANKING, 1 / 3).value == pytest.approx(1)
    assert uplift_at_top(RANKING, 0.5).value == pytest.approx(3 / 3.5 - 0.5 / 2.5)


def test_overlap_runs_from_none_to_all():
    assert top_overlap(RANKING, RANKING, 0.5) == pytest.approx(1)
    assert top_overlap(RANKING, replace(RANKING, score=-RANKING.score), 1 / 3) == 0
    assert top_overlap(RANKING, replace(RANKING, score=np.ones(12)), 1 / 3) == pytest.approx(1 / 3)


def test_the_histogram_counts_every_row_even_for_a_constant_score():
    assert list(score_histogram(RANKING.score, bins=2)["rows"]) == [4, 8]
    assert score_histogram(np.full(5, 0.01)).to_numpy().tolist() == [[0.01, 0.01, 5]]


def test_erupt_weights_matches_by_their_arms_share():
    treatment = pd.Series(["mail", "mail", "mail", "none"], dtype="category", index=[9, 8, 7, 6])
    found = erupt([1, 0, 1, 1], treatment, ["mail", "mail", "none", "none"])
    assert found.value == pytest.approx((4 / 3 + 4) / (4 / 3 + 4 / 3 + 4))
    assert found.low < found.value < found.high


@pytest.mark.parametrize("order_value", [None, 50])
def test_erupt_covers_the_truth_with_unequal_arms(order_value):
    covered = []
    for seed in range(300):
        random = np.random.default_rng(seed)
        loyal = random.random(2000) < 0.5
        treated = random.random(2000) < 0.85
        y = random.random(2000) < np.where(loyal, 0.2, 0.02)
        found = erupt(
            y * random.exponential(order_value, 2000) if order_value else y, treated, loyal
        )
        covered.append(found.low <= 0.11 * (order_value or 1) <= found.high)
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 0], ["a", "b"], ["a", "c"]), "names the arm 'c'"),
        (([1, 0], ["a", "a"], ["a", "a"]), "fewer than two arms"),
        (([1, 0], ["a", None], ["a", "a"]), "has blanks"),
        (([1, 0], ["a", "b"], ["a"]), "same number of rows"),
        (([1, 0], ["a", "b"], "a"), "one column"),
        (([1, 0], ["a", "b"], ["b", "a"]), "No row got"),
    ],
)
def test_erupt_refuses_bad_input_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        erupt(*arguments)
