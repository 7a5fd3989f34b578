"""A shop's own export on the Results page: asked about, measured, and removed."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, settle, visit
from uplift_core.cli.main import main
from uplift_core.models.catalogue import ModelSpec
from uplift_core.store.campaigns import open_campaign
from uplift_core.store.choices import PLAN
from uplift_core.study.plan import Plan
from uplift_core.workflow.demo_project import audience_file, create_demo, simulated_orders
from uplift_core.workflow.measure import last_measurement
from uplift_core.workflow.train import train_task

SENT = date(2025, 3, 3)


def test_an_export_is_asked_about_measured_and_removed(page, server, tmp_path):
    project = create_demo(server.home)
    project.write(PLAN, Plan((ModelSpec("s", "s"),), split="holdout"))
    train_task(project, {}, lambda *_: None)
    files = str(project.path), str(audience_file(project)), "--out", str(tmp_path / "list.csv")
    flags = "--campaign", "May", "--holdout", "20%", "--sent", str(SENT), "--policy", "s"
    assert main(["score", *files, *flags]) == 0
    campaign = open_campaign(project, "May")
    orders = simulated_orders(campaign).rename(columns={"customer_id": "buyer"})
    days = np.arange(len(orders)) % 14
    later = orders.assign(order_id=orders["order_id"] + "b", buyer=orders["buyer"].to_numpy()[::-1])
    export = pd.concat(
        rows.assign(order_date=[SENT + timedelta(int(day)) for day in days + delay], status="paid")
        for rows, delay in ((orders, 0), (later, 60))
    )
    export.to_csv(tmp_path / "orders.csv", index=False)

    visit(page, server, "results", project)
    page.locator("input[type=file]").set_input_files(tmp_path / "orders.csv")
    expect(page.get_by_text("far past the send")).to_be_visible()
    settle(page)
    click(page, "buyer (recommended)")
    settle(page)
    page.get_by_role("textbox", name="Days counted from the send").fill("14")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Orders count from 2025-03-03 to 2025-03-16")).to_be_visible()
    assert last_measurement(campaign).matching.matched == orders["buyer"].nunique()

    settle(page)
    click(page, "Remove")
    expect(page.get_by_text("Orders count from")).to_be_hidden()
    page.reload()
    expect(page.get_by_text("Add the orders of all customers")).to_be_visible()
    assert last_measurement(campaign) is None
    assert_no_error(page)
