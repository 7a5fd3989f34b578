"""What the Policy, Compare and Segments pages show, reached without them."""

from dataclasses import replace

import pandas as pd
import pytest
from plotly.graph_objects import Figure
from pytest import approx

from tests.pages.dated_project import train_dated
from uplift_core.errors import InputError
from uplift_core.store.project import Project
from uplift_core.workflow.backtest import backtest
from uplift_core.workflow.compare import compare
from uplift_core.workflow.decide import Targeting, change_targeting, decide
from uplift_core.workflow.segments import segments

CURRENCY = "kr (DKK)"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    costs = ["--value", "80", "--contact-cost", "5 off=0.5", "--currency", CURRENCY]
    models = ["--models", "t:base_learner=linear,forest:n_estimators=8"]
    options = ["--outcome", "purchased", *costs, *models]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIFTBOARD_HOME", str(tmp_path_factory.mktemp("home")))
        return Project.open(train_dated(tmp_path_factory.mktemp("test"), options=options))


def test_every_chart_is_a_figure_and_every_table_holds_numbers(project):
    decided, compared, segmented = decide(project), compare(project), segments(project)
    backtested, feature = backtest(project, periods=2), "share_bought_on_sale"
    figures = [
        decided.profit_chart(),
        decided.within(Targeting("t")).spend_chart(),
        compared.curve_chart("gain"),
        compared.percentile_chart("t"),
        compared.histogram_chart("t"),
        compared.calibration_chart("t"),
        compared.forest_chart("forest"),
        segmented.rules_chart(),
        segmented.importance_chart(),
        segmented.profile_chart(feature),
        backtested.chart(),
    ]
    assert all(isinstance(figure, Figure) and figure.data for figure in figures)
    columns = [
        (decided.policies, "Extra profit, low"),
        (decided.break_even, "Cost per contact"),
        (decided.models, "Qini value"),
        (compared.standings(), "Qini value, high"),
        (compared.areas(), "AECU"),
        (compared.percentiles("t"), "Uplift"),
        (compared.top(), "Uplift"),
        (segmented.rules, "Size"),
        (segmented.profile(feature), "Uplift of 5 off"),
        (backtested.table, "All periods"),
    ]
    for table, column in columns:
        assert pd.api.types.is_float_dtype(table.numbers[column]), table.name


def test_the_table_and_the_json_agree_in_a_currency_with_brackets(project):
    decided = decide(project)
    advised, verdict = decided.policies.numbers.iloc[0], decided.to_json()["verdict"]
    assert advised["Name"] == verdict["policy"]
    assert advised["Extra profit"] == approx(3000 * verdict["profit"]["value"])
    assert f"<b>{CURRENCY} {advised['Extra profit']:,.0f}</b>" in decided.policies.html


def test_limits_share_the_work_that_does_not_depend_on_them(project):
    decided = decide(project)
    limited = decided.within(Targeting("t", max_contacts=100))
    assert limited.decision is decided.decision
    assert 0 < limited.budgeted.result.contacted <= 100


def test_a_name_or_a_value_that_does_not_fit_is_refused(project):
    decided = decide(project)
    for call in (
        lambda: decide(project, economics=replace(decided.economics, contact_cost={"mail": 1})),
        lambda: decide(project, targeting=Targeting("nothing like it")),
        lambda: decide(project, targeting=Targeting(max_per_offer={"mail": 5})).verdict,
        lambda: change_targeting(project, budget_risk=2),
        lambda: compare(project, "mail"),
        lambda: compare(project).percentile_chart("x"),
        lambda: segments(project).profile("height"),
    ):
        with pytest.raises(InputError):
            call()
