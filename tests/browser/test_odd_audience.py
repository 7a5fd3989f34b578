"""An audience of lapsed customers, exported in cents, from its questions to the right list."""

from datetime import timedelta

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, settle, visit
from tests.campaign.dated_customers import LATER, ROWS, SENT, customers, train
from uplift_core.store.campaigns import list_campaigns

JOB = 90_000


def test_the_questions_are_answered_on_the_page(page, server, tmp_path):
    project = server.home.link(train(tmp_path, *customers(8_000, 0, SENT)))
    audience, responds = customers(ROWS, 1, LATER)
    lapsed = audience.last_order < pd.Timestamp(LATER - timedelta(150))
    audience.assign(spend=audience.spend * 100)[lapsed].to_csv(tmp_path / "a.csv", index=False)

    visit(page, server, "send", project)
    page.get_by_text("A file of other customers").click()
    settle(page)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "a.csv")
    expect(page.get_by_text("worked out from")).to_be_visible()
    click(page, "Make the list")
    expect(page.get_by_text("Which day is this list for?")).to_be_visible(timeout=JOB)
    settle(page)
    click(page, "divide by 100 (recommended)")
    page.get_by_test_id("stDateInput").first.get_by_role("spinbutton").first.click()
    page.keyboard.type(f"{LATER:%Y%m%d}")
    page.get_by_role("heading", level=1).click()
    settle(page)
    click(page, "Make the list")
    expect(page.get_by_text("Make another list")).to_be_visible(timeout=JOB)
    assert_no_error(page)

    (campaign,) = list_campaigns(project).values()
    record = campaign.record
    assert record.sent == record.examination.counted_from == LATER
    share = (record.contacted + record.counts["held_out"]) / record.rows
    assert share == pytest.approx(responds[lapsed].mean(), abs=0.03)
