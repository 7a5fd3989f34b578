from dataclasses import replace

import pytest

from tests.store.uploading import confirmed, summary_of, uploaded
from uplift_core.data.checks.soundness import check_features
from uplift_core.data.features import FeatureChoice
from uplift_core.data.summary import ArmResult, Check
from uplift_core.metrics.inference import INDEPENDENT_ROWS
from uplift_core.report.ab_result import ab_explanation, ab_headline, arms_table
from uplift_core.report.experiment_figures import differences_chart


@pytest.fixture(scope="module")
def summary():
    return summary_of(confirmed(uploaded()))


def with_offers(summary, *differences):
    """Each difference has a standard error of one point."""
    mean = INDEPENDENT_ROWS.around(0.2, 0.01)
    offers = [
        ArmResult(name, 1000, 200, 200.0, mean, INDEPENDENT_ROWS.around(difference, 0.01))
        for name, difference in zip("ABC", differences, strict=False)
    ]
    return replace(summary, arms=(ArmResult("None", 1000, 200, 200.0, mean), *offers))


def test_an_offer_that_stands_out_from_several_by_luck_is_not_called_a_winner(summary):
    assert ab_headline(with_offers(summary, 0.021)) == "“A” beat “None”."
    assert ab_headline(with_offers(summary, 0.021, 0, 0)).startswith("No offer clearly differs")


def test_where_lower_is_better_a_fall_is_the_win(summary):
    turned = replace(summary, roles=replace(summary.roles, lower_is_better=True))
    result = with_offers(turned, 0.05, -0.05)
    assert ab_headline(result) == "“B” beat “None”."
    assert "“B”, changed “purchased” by −50 (−70 to −30) for every 1,000" in ab_explanation(result)


def test_under_unequal_assignment_the_adjusted_difference_is_the_answer(summary):
    control, offer = with_offers(summary, 0.1).arms
    offer = replace(offer, adjusted_difference=INDEPENDENT_ROWS.around(-0.04, 0.01))
    result = replace(summary, arms=(control, offer), design="strata")
    assert ab_headline(result) == "“A” did worse than “None”."
    assert differences_chart(result).data[1].x == (pytest.approx(-4),)
    assert arms_table(result).text["Against control"][1] == "+10.0 pts (+8.0 to +12.0)"


def test_a_failed_check_withholds_the_conclusion_unless_it_only_misses_features(summary):
    clear = with_offers(summary, 0.1)
    assert "Do not rely" in ab_headline(replace(clear, checks=(Check("Balance", "stop", ""),)))
    bare = replace(clear, checks=(check_features(FeatureChoice([])),))
    assert "beat" in ab_headline(bare)
    assert "Do not rely" in ab_headline(
        replace(bare, checks=(*bare.checks, Check("Size", "stop", "")))
    )
