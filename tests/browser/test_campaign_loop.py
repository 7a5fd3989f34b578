"""From the demo to a list, a report, the measured result and the next test."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, go_to, settle, visit
from uplift_core.data import demo
from uplift_core.models.catalogue import ModelSpec
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.choices import PLAN, TARGETING
from uplift_core.study.plan import Plan
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.demo_project import create_demo
from uplift_core.workflow.train import train_task

JOB = 120_000


@pytest.fixture(scope="module")
def trained(server):
    project = create_demo(server.home)
    project.write(PLAN, Plan((ModelSpec("s", "s"),)))
    train_task(project, {}, lambda *_: None)
    return project


def download(page, role, name, path):
    with page.context.expect_event("download", timeout=JOB) as started:
        page.get_by_role(role, name=name).click(timeout=JOB)
    started.value.save_as(path)
    return path


def test_a_newcomer_walks_the_whole_loop(page, server, trained, tmp_path):
    project = server.home.duplicate(trained)
    project.write(TARGETING, Targeting(budget=30_000))
    visit(page, server, "send", project)
    page.get_by_role("slider", name="Random slice").press("PageUp")
    settle(page)
    click(page, "Make the list")
    listed = pd.read_csv(download(page, "link", "Download the list", tmp_path / "list.csv"))
    (campaign,) = list_campaigns(project).values()
    record = campaign.record
    assert len(listed) == record.contacted > 0
    assert record.holdout > 0 and record.random_share > 0
    # A budget is a ceiling, so it lies near the top of the spend's range.
    assert record.forecast.spend.value < 30_000
    assert record.forecast.spend.high == pytest.approx(30_000, rel=0.02)
    expect(page.get_by_text(f"Contact {len(listed):,} of 50,000 customers")).to_be_visible()

    report = download(page, "button", "Report for finance", tmp_path / "report.html")
    offline = page.context.new_page()
    offline.set_content(report.read_text(encoding="utf-8"))
    expect(offline.locator("h1")).to_contain_text(f"Contact {len(listed):,} of")
    expect(offline.locator("#chart-1 .scatterlayer .trace").first).to_be_attached()
    offline.close()

    page.get_by_text("Other formats, and the ledger").click()
    page.get_by_text("The ledger: every row").click()
    settle(page)
    click(page, "Prepare the file")
    ledger = pd.read_csv(download(page, "link", re.compile("Download$"), tmp_path / "ledger.csv"))
    assert len(ledger) == 50_000
    held_out = ledger["customer_id"][ledger["status"] == "held_out"]
    assert len(held_out) and not held_out.isin(listed["customer_id"]).any()

    go_to(page, "Results")
    click(page, "Use simulated orders")
    expect(page.get_by_text("It worked: the campaign earned about")).to_be_visible()
    page.reload()
    expect(page.get_by_text("It worked: the campaign earned about")).to_be_visible()
    assert_no_error(page)
    click(page, "Make it a new test")
    expect(page.get_by_role("heading", level=1)).to_have_text("Data")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("random slice")
    assert_no_error(page)


def test_a_suppression_list_that_matches_nobody_must_be_confirmed(page, server, trained, tmp_path):
    project = server.home.duplicate(trained)
    demo.demo_audience(2_000).to_csv(tmp_path / "audience.csv", index=False, sep=";")
    (tmp_path / "opted out.csv").write_text("customer_id\nX1\nX2\n")
    visit(page, server, "send", project)
    page.get_by_text("A file of other customers").click()
    settle(page)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "audience.csv")
    expect(page.get_by_text("2,000 rows, with every column needed")).to_be_visible()
    settle(page)
    page.locator("input[type=file]").set_input_files(tmp_path / "opted out.csv")
    expect(page.get_by_text("2 rows, matched by")).to_be_visible()
    click(page, "Make the list")
    expect(page.get_by_text("matches nobody in the audience")).to_be_visible(timeout=JOB)
    assert list_campaigns(project) == {}
    click(page, "It is the right list: go on")
    expect(page.get_by_text("of 2,000 customers")).to_be_visible(timeout=JOB)
    assert_no_error(page)
