"""The Send page acts on what the screen shows, and nobody who opted out gets onto a list."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, settle, visit
from tests.browser.test_campaign_loop import JOB, download
from uplift_core.campaign.request import Layout
from uplift_core.data import demo
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.store.campaign_drafts import LAYOUT
from uplift_core.store.campaigns import list_campaigns
from uplift_core.store.choices import TARGETING
from uplift_core.store.opt_out_lists import remembered_lists
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.train import TrainRequest, train

TEST = demo.demo_test(2_000)
IDS = TEST["customer_id"]


@pytest.fixture(scope="module")
def trained(server, tmp_path_factory):
    path = tmp_path_factory.mktemp("test") / "test.csv"
    TEST.to_csv(path, index=False)
    project, models = server.home.create("Coupons"), (ModelSpec("s", "s"),)
    train(
        project.path, TrainRequest(Source(str(path)), demo.ROLES, models, economics=demo.ECONOMICS)
    )
    project.write(TARGETING, Targeting("everyone:5 off"))
    return project


def upload(page, path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    page.locator("input[type=file]").last.set_input_files(path)


def listed(page, tmp_path):
    path = download(page, "link", "Download the list", tmp_path / "list.csv")
    return set(pd.read_csv(path)["customer_id"])


def test_an_exports_column_is_asked_about_and_the_list_can_be_removed(
    page, server, trained, tmp_path
):
    project = server.home.duplicate(trained)
    visit(page, server, "send", project)
    upload(page, tmp_path / "export.csv", id=range(1, 101), recipient=IDS[:100])
    expect(page.get_by_text("100 rows, matched by")).to_be_visible()
    click(page, "Make the list")
    expect(page.get_by_text("Which holds the customers who opted out?")).to_be_visible(timeout=JOB)
    page.get_by_role("button", name=re.compile("recipient.*recommended")).click()
    assert listed(page, tmp_path) == set(IDS[100:])
    settle(page)
    page.get_by_test_id("stPopoverButton").get_by_text("Remove").click()
    click(page, "Remove for good")
    assert remembered_lists(project) == []
    assert_no_error(page)


def test_the_button_acts_on_what_was_entered_just_before(page, server, trained, tmp_path, busy_cpu):
    project, held = server.home.duplicate(trained), []
    visit(page, server, "send", project)
    page.route("**/_stcore/upload_file/**", lambda route: held.append(route))
    page.get_by_role("slider", name="Hold out").press("End")
    page.get_by_role("textbox", name="Campaign name").fill("May")
    with page.expect_request("**/_stcore/upload_file/**", timeout=JOB):
        upload(page, tmp_path / "stop.csv", customer_id=IDS[:390])
        page.get_by_role("button", name="Make the list").click()
    expect(page.get_by_text("Waiting for your file to upload")).to_be_visible()
    while not held:  # The request is announced before its route is called.
        page.wait_for_timeout(50)
    held[0].continue_()
    page.unroute("**/_stcore/upload_file/**")
    assert listed(page, tmp_path).isdisjoint(IDS[:390])
    assert list_campaigns(project)["May"].record.holdout == 0.3
    expect(page.get_by_text("have changed since this list was made")).to_have_count(0)


def test_opt_outs_added_in_a_second_tab_reach_the_first(
    new_page, server, trained, tmp_path, busy_cpu
):
    project, first, second = server.home.duplicate(trained), new_page(), new_page()
    visit(first, server, "send", project)
    click(first, "Make the list")
    assert listed(first, tmp_path) == set(IDS)
    link = first.get_by_role("link", name="Download the list").get_attribute("href")
    visit(second, server, "send", project)
    upload(second, tmp_path / "stop.csv", customer_id=IDS[:390])
    expect(second.get_by_text("may hold customers who opted out")).to_be_visible()
    expect(second.get_by_role("link", name="Download the list")).to_have_count(0)
    assert first.request.get(server.url + link).status == 404
    first.get_by_role("button", name="Make the list").click()
    expect(first.get_by_text("390 are suppressed")).to_be_visible(timeout=JOB)
    assert listed(first, tmp_path) == set(IDS[390:])


def test_a_failed_list_keeps_the_export_settings(page, server, trained):
    project = server.home.duplicate(trained)
    visit(page, server, "send", project)
    name = page.get_by_role("textbox", name="Campaign name")
    name.fill("May")
    click(page, "Make the list")
    page.get_by_text("Other formats, and the ledger").click(timeout=JOB)
    for choice in ("Their IDs only", "Parquet", "One file for each offer"):
        page.get_by_text(choice, exact=True).click()
        settle(page)
    page.get_by_role("textbox", name="Most rows in a file").fill("500")
    page.get_by_role("textbox", name=re.compile("Header for")).fill("Key")
    name.fill("May")
    click(page, "Make the list")
    expect(page.get_by_text("is already used in this project")).to_be_visible(timeout=JOB)
    page.get_by_role("slider", name="Hold out").press("End")
    settle(page)
    page.get_by_text("Earlier lists").click()
    page.get_by_text("Other formats, and the ledger").click()
    expect(page.get_by_role("textbox", name="Most rows in a file")).to_have_value("500")
    expect(page.get_by_role("radio", name="Parquet")).to_be_checked()
    name.fill("June")
    click(page, "Make the list")
    expect(page.get_by_text("Make another list")).to_be_visible(timeout=JOB)
    settle(page)
    kept = Layout("ids", per_offer=True, max_rows=500, headers={"customer_id": "Key"}, parquet=True)
    assert project.read(LAYOUT, Layout) == kept
