"""From Hillstrom's e-mail test to a list, with every setting but the costs left alone."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, go_to, settle, visit
from uplift_core.cli.main import main
from uplift_core.store.choices import read_economics

JOB = 600_000
OFFERS = ["Mens E-Mail", "Womens E-Mail"]
COUNT_CLICKS = "window.clicks = 0; addEventListener('mousedown', () => window.clicks++, true)"


def like_hillstrom(rows=8000):
    rng = np.random.default_rng(0)
    mens, arm = rng.integers(2, size=rows), rng.choice(["No E-Mail", *OFFERS], rows)
    history = rng.lognormal(5, 0.9, rows).round(2)
    visit = rng.random(rows) < 0.1 + 0.12 * (arm == np.where(mens, *OFFERS))
    conversion = visit & (rng.random(rows) < 0.06)
    columns = {
        "recency": rng.integers(1, 13, rows),
        "history_segment": np.where(history < 100, "1) $0 - $100", "2) $100 +"),
        "history": history,
        "mens": mens,
        "womens": np.where(mens, rng.random(rows) < 0.2, 1),
        "zip_code": rng.choice(["Surburban", "Urban", "Rural"], rows),
        "newbie": rng.integers(2, size=rows),
        "channel": rng.choice(["Phone", "Web", "Multichannel"], rows),
        "segment": arm,
        "visit": visit.astype(int),
        "conversion": conversion.astype(int),
        "spend": conversion * rng.lognormal(4.5, 0.6, rows).round(2),
    }
    return pd.DataFrame(columns)


@pytest.fixture
def hillstrom(tmp_path):
    if shared := os.environ.get("LIFTBOARD_SHARED"):
        return Path(shared, "data", "hillstrom.csv")
    like_hillstrom().to_csv(tmp_path / "hillstrom.csv", index=False)
    return tmp_path / "hillstrom.csv"


def test_a_few_clicks_lead_from_an_upload_to_the_list_that_the_command_line_makes(
    page, server, hillstrom, tmp_path
):
    page.add_init_script(COUNT_CLICKS)
    visit(page, server)
    with page.expect_file_chooser() as chooser:
        page.get_by_test_id("stFileUploaderDropzone").locator("button").click()
    chooser.value.set_files(hillstrom)
    page.get_by_role("button", name="Confirm and continue").click(timeout=JOB)
    page.get_by_role("link", name="Next: Train").click()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.get_by_role("link", name="straight to Policy").click(timeout=JOB)

    fields = [page.get_by_role("textbox", name="Value per conversion")]
    fields += [page.get_by_role("textbox", name="Cost per contact").nth(k) for k in (0, 1)]
    for field, entry in zip(fields, ("2", "0.12", "0.08"), strict=True):
        field.fill(entry, timeout=JOB)
        field.press("Enter")
        settle(page)
    policies = page.get_by_role("table", name="Policies")
    for title in ("Auto", "Uplift forest", "S-learner", "T-learner", "X-learner", *OFFERS):
        expect(policies).to_contain_text(title)
    assert_no_error(page)

    page.get_by_role("link", name="Next: Send").click()
    page.get_by_role("button", name="Make the list").click()
    with page.context.expect_event("download", timeout=JOB) as download:
        page.get_by_role("link", name="Download the list").click(timeout=JOB)
    assert 0 < page.evaluate("window.clicks") <= 8

    (project,) = server.home.projects()
    assert main(["score", str(project.path), "--out", str(tmp_path / "list.csv")]) == 0
    assert download.value.path().read_bytes() == (tmp_path / "list.csv").read_bytes()
    listed = pd.read_csv(tmp_path / "list.csv")
    assert len(listed) > 1000 and set(listed["offer"]) <= set(OFFERS)
    costs = read_economics(server.home.open(project.id))
    assert (costs.value, sorted(costs.contact_cost.values())) == (2, [0.08, 0.12])

    go_to(page, "Compare")
    expect(page.locator(".js-plotly-plot .legend").first).to_contain_text("Uplift forest")
    assert_no_error(page)
