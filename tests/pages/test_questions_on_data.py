"""The Data page asks everything at once, and keeps each answer."""

import numpy as np

from tests.pages.test_data_to_train_pages import Tab, _without_other_pages  # noqa: F401
from tests.store.uploading import summary_of, uploaded
from uplift_core.data.demo import demo_test


def test_a_mistyped_arm_and_the_direction_are_asked_together():
    test = demo_test(3000).rename(columns={"purchased": "lapsed"}).drop(columns="order_value")
    test.loc[test.index[test["offer"] == "5 off"][:3], "offer"] = "5 of"
    project = uploaded(test)
    data = Tab("data", project)
    data.set("Outcome", "lapsed")
    assert data.widget("Lower is better (recommended)")
    data.set('It means "5 off": merge (recommended)')
    data.set("Lower is better (recommended)")
    assert "Lower “lapsed” counts as better" in data.text
    data.set("New name for No coupon", "Base")
    data.set("What to do with 10% off", "Drop its rows")
    data.set("Confirm and continue")
    summary = summary_of(project)
    assert [arm.name for arm in summary.arms] == ["Base", "5 off"] and not summary.stops
    assert summary.arms[1].rows == test["offer"].str.startswith("5").sum()


def test_an_unlikely_split_takes_its_plan_and_the_boxes_keep_their_order():
    test = demo_test(6000)
    test["offer"] = np.random.default_rng(1).choice(["Nothing", "Mail"], 6000, p=[0.555, 0.445])
    data = Tab("data", uploaded(test))

    def boxes():
        return [
            box.label
            for box in data.app.text_input
            if box.label.endswith(", %") and "Planned" not in box.label
        ]

    before = boxes()
    assert "not a split that tests are usually given" in data.text
    data.set("Planned share of Nothing, %", 50)
    assert "chance cannot explain" in data.text
    data.set("Share of Nothing, %", 55.5)
    assert "blocks training" not in data.text
    data.set("Share of Nothing, %", 100)
    assert boxes() == before and len(before) == 2
