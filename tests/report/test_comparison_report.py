import numpy as np
import pytest
from pytest import approx

from tests.study.hand_study import study_of_groups
from uplift_core.metrics.percentiles import uplift_by_percentile
from uplift_core.models.catalogue import ModelSpec
from uplift_core.report.comparison import (
    WITH_CONTROL,
    WITH_OFFER,
    areas_table,
    comparison_explanation,
    comparison_headline,
    download_of,
    percentile_table,
)
from uplift_core.report.comparison_figures import curve_chart, curve_points
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.palette import model_style
from uplift_core.study.comparison import Comparison
from uplift_core.study.plan import Plan


def compared(groups, **options):
    return Comparison(study_of_groups(groups, **options), 1)


def heights(figure):
    return {trace.name: list(trace.y) for trace in figure.data if trace.name}


def test_the_headline_claims_a_lead_over_random_only_when_there_is_one():
    assert "ranks better than random" in comparison_headline(compared([(0.1, 0.7), (0.3, 0.3)]))
    assert "cannot be shown" in comparison_headline(compared([(0.1, 0.32), (0.1, 0.3)]))


def test_the_explanation_sets_the_top_of_the_list_against_random_in_outcomes():
    text = comparison_explanation(compared([(0.1, 0.7), (0.3, 0.5)]))
    assert "by 600 (" in text and "Picking at random gives 400." in text


@pytest.mark.parametrize(
    ("curve", "normalised", "model", "random"),
    [
        ("qini", False, [0, 60, 80], [0, 80]),
        ("qini", True, [0, 0.75, 1], [0, 1]),
        ("gain", False, [0, 120, 160], [0, 160]),
        ("lift", False, [0.6, 0.6, 0.4], [0.4, 0.4]),
    ],
)
def test_the_chart_draws_the_curves_worked_by_hand(curve, normalised, model, random):
    drawn = heights(curve_chart(compared([(0.1, 0.7), (0.3, 0.5)]), curve, normalised))
    assert drawn == {"T-learner": approx(model), "Random": approx(random)}


def test_normalising_is_withheld_when_the_offer_does_nothing_overall():
    comparison = compared([(0.1, 0.5), (0.5, 0.1)])
    figure = curve_chart(comparison, normalised=True)
    assert heights(figure)["T-learner"] == approx([0, 40, 0])
    assert "multiple" not in figure.layout.yaxis.title.text
    assert areas_table(comparison, "qini").text["Normalised"].tolist() == ["–"]


def test_rates_of_a_bad_outcome_are_shown_in_the_direction_of_the_file():
    comparison = compared([(0.6, 0.9), (0.7, 0.7)], lower_is_better=True)
    bins = uplift_by_percentile(comparison.rankings["t"], 2)
    best = percentile_table(comparison, "t", bins).rows[0]
    found = [best[name].value for name in (WITH_OFFER, WITH_CONTROL, "Reduction")]
    assert found == approx([0.1, 0.4, 0.3])


def test_a_bin_that_lacks_an_arm_is_marked():
    comparison = compared([(0.1, 0.7), (0.3, 0.5)])
    comparison.study.out_of_fold.predictions["t"][100:200, 1] = 0.9
    bins = uplift_by_percentile(comparison.rankings["t"], 4)
    first, *_, last = percentile_table(comparison, "t", bins).rows
    assert first["Ranked"] == "0–25% (lacks an arm)" and np.isnan(first["Uplift"].value)
    assert last["Uplift"].value == approx(0.2)


def test_a_reference_that_was_an_offer_is_never_called_nothing():
    test = study_of_groups([(0.1, 0.2)], control_is_untreated=False).eval_rows
    assert OutcomeWords.of(test).reference == "“None”"


def test_eight_models_never_share_a_colour():
    kinds = ("auto", "t", "net-value-x", "cve", "erupt", "response", "forest")
    plan = Plan((*(ModelSpec(kind, kind) for kind in kinds), ModelSpec("deep", "forest")))
    assert len({model_style(plan, spec.name).colour for spec in plan.models}) == 8


def test_a_download_holds_the_curves_points_and_names_its_offer_and_model():
    comparison = compared([(0.1, 0.7), (0.3, 0.5)])
    name, table = download_of(comparison, "Qini curves", curve_points(comparison, "qini"))
    assert comparison.offer in name and set(table["Offer"]) == {comparison.offer}
    assert set(table["Model"]) == {comparison.title(comparison.standings[0].name)}
    assert list(table.iloc[:, 3]) == approx([0, 60, 80])


def test_the_direction_is_said_even_where_no_model_beats_random():
    assert "counts as better" in comparison_explanation(compared([(0.1, 0.32), (0.1, 0.3)]))
