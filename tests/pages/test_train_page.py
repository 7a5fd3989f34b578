"""Choosing models and settings, and what a failed training leaves on the page."""

from dataclasses import replace

import pytest

from tests.pages.test_data_to_train_pages import Tab, _without_other_pages  # noqa: F401
from tests.store.uploading import confirmed, uploaded
from uplift_core.jobs.queue import Job
from uplift_core.models.catalogue import ModelSpec
from uplift_core.store.choices import PLAN, read_plan
from uplift_core.study.plan import Plan


@pytest.fixture
def project():
    return confirmed(uploaded())


def test_an_unticked_model_keeps_its_settings_until_it_is_removed(project):
    deep = ModelSpec("Deep", "forest", {"max_depth": 20})
    project.write(PLAN, Plan().with_setting("forest", "n_estimators", 7).adding(deep))
    train = Tab("train", project, "models")
    train.set("Uplift forest", False)
    train.set("Deep", False)
    assert [spec.name for spec in read_plan(project).models] == ["auto", "s", "t", "x"]
    train = Tab("train", project, "models")
    train.set("Uplift forest")
    assert read_plan(project).spec("forest").settings == {"n_estimators": 7}
    assert read_plan(project).set_aside == (deep,)
    train.set("Remove Deep")
    assert read_plan(project).set_aside == ()


@pytest.mark.parametrize(
    ("label", "entry", "words"),
    [("Trees", "0", "must be 1 or more"), ("Share of rows for each tree", "1,5", "at most 1")],
)
def test_an_impossible_setting_is_refused_as_it_is_entered(project, label, entry, words):
    train = Tab("train", project, "models")
    train.set(label, entry)
    assert words in train.text
    train.set("Train")
    assert "Nothing was started" in train.text
    assert read_plan(project) == Plan()


def test_a_rule_that_names_no_arms_is_not_added(project):
    train = Tab("train", project, "models")
    train.set("Model", "rule")
    train.set("Column", "age")
    train.set("Add")
    assert "which is not an arm" in train.text
    assert read_plan(project) == Plan()


def test_a_stored_impossible_setting_is_named_by_its_label_and_can_be_put_right(project):
    project.write(PLAN, Plan().with_setting("forest", "min_samples_leaf", 0))
    train = Tab("train", project, "models")
    assert "Fewest rows in a leaf" in train.app.error[0].value
    assert train.widget("Train").disabled
    train.set("Fewest rows in a leaf", None)
    assert not train.widget("Train").disabled


def test_a_failure_is_shown_until_what_was_trained_changes(project, monkeypatch):
    def fail(project, task, arguments):
        project.work.write("job", Job("1", task, arguments, "failed", error="Too little memory"))

    monkeypatch.setattr("uplift_core.workflow.train_form.start_job", fail)
    Tab("train", project).set("Train")
    assert "Too little memory" in Tab("train", project).text
    project.update(PLAN, Plan(), lambda plan: replace(plan, split="holdout"))
    assert "Too little memory" not in Tab("train", project).text


def test_no_two_fields_share_a_name(project):
    own = ModelSpec("Deep", "forest"), ModelSpec("Age", "score", {"column": "age"})
    project.write(PLAN, Plan((*Plan().models, *own)))
    train = Tab("train", project, "models")
    train.set("Model", "score")
    kinds = ("button", "selectbox", "checkbox", "text_input")
    labels = [each.label for kind in kinds for each in getattr(train.app, kind)]
    assert len(labels) == len(set(labels))
