"""The Results page leaves a large file of outcomes to a worker."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.faults.tiny import MEASURE, page_of
from tests.store.test_jobs import ended
from tests.store.uploading import add_file
from uplift_core.jobs.queue import cancel_job, latest_job
from uplift_core.reading.source import Source
from uplift_core.store.campaigns import open_campaign
from uplift_core.workflow import load
from uplift_core.workflow.measure import OutcomesDraft, change_outcomes_draft, last_measurement


@pytest.fixture
def campaign(project, monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    return open_campaign(project, "May")


def results_page(project, campaign, orders: str) -> AppTest:
    draft = OutcomesDraft(Source(add_file(project, orders.encode(), "orders.csv")), is_pending=True)
    change_outcomes_draft(project, campaign, lambda _: draft)
    return page_of(project, "results")


def button(page, label):
    return next(button for button in page.button if button.label == label)


def test_a_worker_measures_it_and_can_be_cancelled(project, campaign, liftboard, monkeypatch):
    monkeypatch.setattr(load, "LARGE_BYTES", 1000)
    page = results_page(project, campaign, Path("orders.csv").read_text())
    cancel_job(project)
    assert ended(project).state == "cancelled" and last_measurement(campaign) is None
    assert button(page.run(), "Make it a new test").disabled

    button(page, "Measure again").click().run()
    assert ended(project).state == "done"
    assert not button(page.run(), "Make it a new test").disabled and not page.error
    assert last_measurement(campaign).profit.value == liftboard(*MEASURE)["profit"]["value"]


def test_a_question_about_the_file_is_asked_once_and_answered(project, campaign):
    page = results_page(project, campaign, Path("orders.csv").read_text().replace(",1", ",1.234"))
    assert "decimal mark" in page.warning[0].value and last_measurement(campaign) is None
    next(button for button in page.button if "point" in button.label.lower()).click().run()
    assert last_measurement(campaign) and latest_job(project) is None
