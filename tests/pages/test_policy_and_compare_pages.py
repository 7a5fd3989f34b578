import json
from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.pages.dated_project import copy_of, train_dated
from tests.store.uploading import add_file
from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test
from uplift_core.economics import Economics
from uplift_core.reading.source import Source
from uplift_core.store.choices import (
    ECONOMICS,
    PLAN,
    TARGETING,
    read_economics,
    read_plan,
    read_targeting,
)
from uplift_core.store.drafts import Setup, start_draft
from uplift_core.study.targeting import Targeting

PAGES = Path(__file__).parents[2] / "pages"
POLICY_VIEWS = ("All policies", "Budget", "Break-even")
COMPARE_VIEWS = ("Curves", "AUUC table", "By percentile", "Top of the list", "Scores", "Forest")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_dated(tmp_path_factory.mktemp("dated"))


@pytest.fixture
def project(trained, tmp_path):
    return copy_of(trained, tmp_path)


@pytest.fixture(autouse=True)
def _without_links(monkeypatch):
    """A page that runs outside the shell has no other pages to link to."""
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)


def show(page, project, view=None):
    app = AppTest.from_file(PAGES / f"{page}.py", default_timeout=120)
    app.query_params.update({"project": project.id} | ({"view": view} if view else {}))
    app.run()
    assert not app.exception
    return app


def field(app, label):
    fields = (*app.text_input, *app.selectbox)
    return next(each for each in fields if each.label.strip("` ").startswith(label))


def words(elements):
    return " ".join(each.value for each in elements).replace("\\", "")


def tables(app):
    return [each.proto.body for each in app.get("html")]


def printed(capsys, *arguments):
    capsys.readouterr()
    assert main(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_an_entry_is_stored_at_once_and_leaves_another_tabs_entry_alone(project):
    first, second = show("policy", project), show("policy", project)
    before = tables(first)
    field(first, "Cost per contact").set_value("0,25").run()
    field(second, "Discount, % of value").set_value("12.5").run()
    costs = read_economics(project)
    assert (costs.contact_cost, costs.discount_share) == ({"5 off": 0.25}, {"5 off": 0.125})
    assert field(second, "Cost per contact").value == "0.25"
    assert tables(first) != before
    assert "Out of date: Net-value X-learner and ERUPT maximiser" in words(first.warning)


def test_an_impossible_entry_is_refused_and_not_saved(project):
    app = show("policy", project)
    field(app, "Value per conversion").set_value("0").run()
    assert "above zero" in words(app.error)
    assert read_economics(project).value == 80


@pytest.mark.parametrize("page", ["policy", "send"])
def test_the_page_says_when_no_costs_have_been_entered(project, page):
    assert "No costs" not in words(show(page, project).warning)
    project.write(ECONOMICS, Economics())
    assert "No costs have been entered yet" in words(show(page, project).warning)


@pytest.mark.parametrize("page", ["compare", "segments", "policy", "send"])
def test_every_page_of_results_says_when_the_plan_has_changed(project, page):
    assert "outdated" not in words(show(page, project).warning)
    project.write(PLAN, replace(read_plan(project), seed=9))
    assert "Results are outdated.** The seed" in words(show(page, project).warning)


def test_a_page_of_results_says_when_changes_to_the_data_are_not_confirmed(project):
    start_draft(project, Setup(Source(add_file(project, demo_test(50), "next.csv"))))
    assert "this is the earlier data" in words(show("policy", project).warning)


def test_a_value_column_that_is_gone_leaves_the_form_in_reach(project):
    project.write(ECONOMICS, Economics("gone", margin=0.4))
    app = show("policy", project)
    assert "gone" in words(app.error)
    field(app, "Value comes from").set_value("order_value").run()
    assert not app.error and app.metric
    assert read_economics(project) == Economics("order_value", margin=0.4)


@pytest.mark.parametrize("stored", ['{"margin": 7}', '{"contact_cost": {"gone": 1}}', "{"])
def test_costs_that_cannot_be_used_can_be_cleared(project, stored):
    project.file("economics.json").write_text(stored)
    app = show("policy", project)
    assert app.error
    app.button[0].click().run()
    assert not app.error and field(app, "Margin, %").value == "100"


def test_overruling_the_verdict_is_stored_and_said_beneath_it(project):
    app = show("policy", project)
    field(app, "Policy to send").set_value("everyone:5 off").run()
    assert read_targeting(project).policy == "everyone:5 off"
    assert "overruled the verdict. Your list will follow “5 off to everyone”" in words(app.info)


@pytest.mark.parametrize(
    ("stored", "mended"),
    [
        (Targeting("gone", 50.0), Targeting(None, 50.0)),
        (Targeting(max_per_offer={"gone": 1, "5 off": 2}), Targeting(max_per_offer={"5 off": 2})),
        (Targeting(budget=-1.0), Targeting()),
    ],
)
def test_a_choice_that_no_longer_fits_is_shown_and_dropped_only_when_asked(project, stored, mended):
    project.write(TARGETING, stored)
    app = show("policy", project, "Budget")
    assert app.warning and read_targeting(project) == stored
    app.button[0].click().run()
    assert not app.warning and read_targeting(project) == mended


def test_a_budget_comes_with_its_chance_of_being_exceeded(project):
    project.write(TARGETING, Targeting("everyone:5 off", 500.0))
    assert "The chance of going over the budget of $500.00 is" in words(
        show("policy", project, "Budget").markdown
    )


def test_every_view_fits_a_bad_amount_and_a_reference_that_was_an_offer(tmp_path):
    def as_refunds(frame):
        offer = frame["offer"].replace({"No coupon": "Old *card*"})
        frame = frame.assign(offer=offer).drop(columns="purchased")
        return frame.rename(columns={"order_value": "refund"})

    options = ["--outcome", "refund", "--better", "lower", "--control", "Old *card*"]
    (tmp_path / "made").mkdir()
    project = copy_of(train_dated(tmp_path / "made", as_refunds, options), tmp_path)
    project.write(ECONOMICS, Economics(contact_cost={"Old *card*": 0.2, "5 off": 0.5}))
    project.write(TARGETING, Targeting("t", 100.0))
    for page, views in (("compare", COMPARE_VIEWS), ("policy", POLICY_VIEWS)):
        for view in views:
            app = show(page, project, view)
            assert not app.error
            assert tables(app) or app.get("plotly_chart")
            assert "sending nothing" not in words(app.markdown)
    assert field(app, "Cost per contact").value == "0.2"
    assert "The budget is too small" in words(app.warning)
    assert "Reduction in “refund”" in [each.label for each in app.metric]


def test_scores_in_money_are_not_held_against_the_uplift(project):
    app = show("compare", project, "Scores")
    assert len(app.get("plotly_chart")) == 2
    field(app, "Model").set_value("net-value-x").run()
    assert "are in money" in words(app.info) and len(app.get("plotly_chart")) == 1


def test_the_compare_command_says_what_the_page_says(project, capsys):
    app = show("compare", project)
    assert "ERUPT maximiser ranks nobody" in words(app.caption)
    assert words(app.subheader) in printed(capsys, "compare", project.path)
    text = printed(capsys, "compare", project.path, "--offer", "5 off", "--json")
    (offer,) = json.loads(text, parse_constant=pytest.fail)["offers"]
    assert {model["name"] for model in offer["models"]} == {"t", "forest", "net-value-x"}
    for model in offer["models"]:
        assert model["auuc"]["qini"]["aecu"] == pytest.approx(model["qini"]["value"])


def test_a_backtest_from_the_command_is_on_the_page_and_follows_new_costs(project, capsys):
    found = json.loads(printed(capsys, "backtest", project.path, "--periods", 3, "--json"))
    first, second = found["periods"]
    assert first["last_day"] < second["first_day"]
    assert second["past_rows"] == first["past_rows"] + first["rows"] == 3000 - second["rows"]
    assert found["text"] in words(show("compare", project, "Backtest").markdown)

    project.write(ECONOMICS, Economics(1000.0, currency="$"))
    app = show("compare", project, "Backtest")
    assert "Trained only on the past" in words(app.markdown)
    assert found["text"] not in words(app.markdown)
    assert "Run it again to refit them" in words(app.warning)


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("backtest", ["--date", "age"], 'Choose from "sent_on"'),
        ("backtest", ["--periods", "1"], "2 to 24 periods"),
        ("compare", ["--offer", "No coupon"], '"5 off"'),
        ("compare", ["--top", "0"], "such as 30"),
    ],
)
def test_a_bad_option_gets_one_message(project, capsys, command, options, message):
    assert main([command, str(project.path), *options]) == 2
    assert message in capsys.readouterr().err
