from dataclasses import replace

from tests.faults.tiny import page_of
from tests.store.uploading import confirmed, summary_of, uploaded
from uplift_core.report.ab_result import ab_sample_notice
from uplift_core.store.drafts import change_setup


def text_of(app):
    return " ".join(each.value for each in app.markdown).replace("\\", "")


def with_planner(app):
    app.session_state["planner"] = True
    return app.run()


def test_the_result_says_which_way_is_better_and_when_it_is_of_a_sample(monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    project = confirmed(uploaded())
    rows, app = summary_of(project).rows, page_of(project, "experiment")
    assert "Higher “purchased” counts as better." in text_of(app)
    assert "sample" not in text_of(app) and "profit" not in text_of(app)
    assert "from 5,000,000 rows" in ab_sample_notice(summary_of(project), 5_000_000)
    with_planner(app).text_input[1].set_value("2,5")
    with_planner(app)

    change_setup(project, lambda setup: replace(setup, source=replace(setup.source, sample=0.8)))
    change_setup(project, lambda setup: setup.with_role("lower_is_better", True))
    kept, app = summary_of(confirmed(project)).rows, page_of(project, "experiment")
    assert f"sample of {kept} customers and leaves out {rows - kept} rows" in text_of(app)
    assert "Lower “purchased” counts as better." in text_of(app)
    assert with_planner(app).text_input[1].value == "2.5"
