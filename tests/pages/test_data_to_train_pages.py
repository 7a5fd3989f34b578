from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from tests.store.uploading import add_file, confirmed, summary_of, uploaded
from uplift_core.data.demo import demo_test
from uplift_core.economics import Economics
from uplift_core.models.catalogue import CATALOGUE, ModelSpec
from uplift_core.reading.source import Part
from uplift_core.store.choices import ECONOMICS, PLAN, read_plan
from uplift_core.store.drafts import DRAFT, change_setup, read_draft
from uplift_core.store.home import Home
from uplift_core.store.standing import read_standing
from uplift_core.study.plan import Plan
from uplift_core.workflow.train import train_task

PAGES = Path(__file__).parents[2] / "pages"


@pytest.fixture(autouse=True)
def _without_other_pages(monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    monkeypatch.setattr("streamlit.switch_page", lambda *_, **__: None)


class Tab:
    """`opened` are the keys of the folded sections to keep open."""

    def __init__(self, page, project, *opened):
        self.app = AppTest.from_file(PAGES / f"{page}.py", default_timeout=120)
        self.app.query_params["project"] = project.id
        self.opened = opened
        self.run()

    def run(self):
        for key in self.opened:
            self.app.session_state[key] = True
        self.app.run()
        assert not self.app.exception

    def widget(self, label):
        kinds = ["button", "selectbox", "multiselect", "checkbox", "radio"]
        kinds += ["number_input", "text_input"]
        widgets = (each for kind in kinds for each in getattr(self.app, kind))
        return next((each for each in widgets if each.label.replace("\\", "") == label), None)

    def set(self, label, value=True):
        widget = self.widget(label)
        if widget.type == "text_input":
            value = "" if value is None else str(value)
        widget.set_value(value)
        self.run()

    @property
    def text(self):
        kinds = ("subheader", "markdown", "caption", "error", "warning", "info")
        shown = (each.value for kind in kinds for each in getattr(self.app, kind))
        return " ".join(shown).replace("\\", "")


def public(shared, name):
    return uploaded((shared / name).read_bytes(), Path(name).name)


def test_hillstrom_needs_one_click_and_shows_its_known_result(shared):
    project = public(shared, "data/hillstrom.csv")
    data = Tab("data", project)
    assert "could also be" in data.text
    data.set("Confirm and continue")
    assert set(summary_of(project).leaks) == {"conversion", "spend"}
    assert "“Mens E-Mail”, changed “visit” by +77" in Tab("experiment", project).text


def test_a_workbook_asks_for_its_sheet_and_takes_features_from_another(shared):
    project = public(shared, "data/grocery.xlsx")
    data = Tab("data", project)
    data.set("campaign_data")
    assert "There are no features" in data.text
    data.set("Features from a sheet", "customer_details")
    data.set("Confirm and continue")
    summary = summary_of(project)
    assert [arm.rows for arm in summary.arms] == [159, 375, 336]
    assert "credit_score" in summary.features


def test_features_that_do_not_match_are_counted_on_the_page():
    test = demo_test(900)
    project = uploaded(test.drop(columns="age"))
    features = Part(add_file(project, test[["customer_id", "age"]][:860], "ages.csv"))
    change_setup(project, lambda s: replace(s, source=replace(s.source, features=features)))
    assert "no match among the features, kept with blanks: 40" in Tab("data", project).text


def test_an_unreadable_file_says_so_and_cannot_be_confirmed():
    data = Tab("data", uploaded(np.random.default_rng(0).bytes(5000), "photo.csv"))
    assert '"photo.csv" is not a table' in data.text
    assert data.widget("Confirm and continue") is None


def test_choices_in_two_tabs_are_both_kept_and_a_leak_can_be_put_back():
    project = uploaded()
    first, second = Tab("data", project), Tab("data", project, "readings")
    first.set("Leave out", ["age"])
    second.set("Put back: it was known before the send", ["order_value"])
    second.set("Change how a column is read", "orders_last_year")
    second.set("Read as", "category")
    Tab("data", project).set("Confirm and continue")
    summary = summary_of(project)
    assert list(summary.left_out) == ["age"] and "order_value" in summary.features
    assert {each.column: each.kind for each in summary.readings}["orders_last_year"] == "category"


def test_a_project_without_its_file_still_shows_what_was_read():
    project = confirmed(uploaded())
    project.file(f"{DRAFT}.json").unlink()
    data = Tab("data", project)
    assert "900 customers" in data.text and data.widget("Confirm and continue") is None


def test_a_stop_blocks_training_until_its_question_is_answered_on_the_experiment_page():
    test = demo_test(3000)
    test["age"] += 10 * (test["offer"] == "5 off")
    project = confirmed(uploaded(test))
    assert Tab("train", project).widget("Train") is None
    experiment = Tab("experiment", project)
    assert "Do not rely" in experiment.text
    experiment.set("After the send: leave it out")
    assert "Do not rely" not in experiment.text and not read_draft(project).is_pending
    assert Tab("train", project).widget("Train") is not None


def test_later_pages_say_when_changes_to_the_data_are_not_confirmed():
    project = confirmed(uploaded())
    Tab("data", project).set("Lower is better")
    assert "not confirmed" in Tab("experiment", project).text
    Tab("data", project).set("Discard changes")
    assert "not confirmed" not in Tab("train", project).text


def test_rebalancing_is_stored_and_shows_the_rows_that_it_loses():
    project = confirmed(uploaded())
    sizes = [arm.rows for arm in summary_of(project).arms]
    experiment = Tab("experiment", project, "rebalancing")
    experiment.set("Method", "undersample")
    assert read_plan(project).rebalancing == "undersample"
    assert f"lost to training: **{900 - 3 * min(sizes)}**" in experiment.text


def test_the_planner_keeps_its_entries_and_gives_the_textbook_size():
    project = confirmed(uploaded())
    experiment = Tab("experiment", project, "planner")
    experiment.set("Control's rate, %", 10.0)
    experiment.set("Change to find, points", 2.0)
    experiment.set("Arms, with the control", 2)
    # (1.95996 + 0.84162)^2 x (0.1 x 0.9 + 0.12 x 0.88) / 0.02^2 = 3838.1
    assert "3,839 in each of 2 arms" in Tab("experiment", project, "planner").text


def test_models_are_chosen_from_the_catalogue_and_a_default_is_never_stored():
    project = confirmed(uploaded())
    train = Tab("train", project, "models")
    assert CATALOGUE["knn"].when in train.text
    train.set("Trees", 7)
    assert read_plan(project).spec("forest").settings == {"n_estimators": 7}
    train.set("Trees", None)
    assert read_plan(project) == Plan()
    train.set("Model", "score")
    train.set("Column", "age")
    train.set("Add")
    assert read_plan(project).models[-1] == ModelSpec("age", "score", {"column": "age"})
    train.set("Add")
    assert "Two models are called" in train.text


def test_each_change_outdates_exactly_the_models_that_it_touches():
    plan = Plan((ModelSpec("t", "t"), ModelSpec("erupt", "erupt")), split="holdout")
    trained = confirmed(uploaded())
    trained.write(PLAN, plan)
    train_task(trained, {}, lambda fraction, text: None)
    assert "up to date" in Tab("train", trained).text

    def after(change):
        project = Home().duplicate(trained)
        change(project)
        assert "Results are outdated" in Tab("train", project).text
        return [spec.name for spec in read_standing(project).to_train]

    assert after(lambda p: p.write(ECONOMICS, Economics(contact_cost={"5 off": 1}))) == ["erupt"]
    assert after(lambda p: p.write(PLAN, plan.adding(ModelSpec("s", "s")))) == ["s"]
    assert after(lambda p: p.write(PLAN, plan.without("erupt"))) == []
    assert after(lambda p: p.write(PLAN, replace(plan, seed=1))) == ["t", "erupt"]
    assert after(lambda p: confirmed(uploaded(demo_test(600), project=p))) == ["t", "erupt"]
