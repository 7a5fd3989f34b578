import time

from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, settle, visit
from tests.pages.dated_project import copy_of, train_dated
from uplift_core.project.choices import read_economics

CLIPPED = "nodes => nodes.map(node => node.scrollWidth > node.clientWidth)"


def test_costs_typed_straight_through_are_all_kept_and_models_can_be_refitted(
    server, page, tmp_path, tmp_path_factory
):
    project = copy_of(train_dated(tmp_path_factory.mktemp("dated")), tmp_path, server.home)
    visit(page, server, "policy", project)
    page.get_by_role("textbox", name="Value per conversion").select_text()
    for entry in ("95.5", "35", "250", "2000000", "€", "0.125", "4.75", "2.5", "0.0625"):
        page.keyboard.type(entry, delay=10)
        page.keyboard.press("Tab")
    deadline = time.monotonic() + 30
    while (
        0.0625 not in read_economics(project).contact_cost.values() and time.monotonic() < deadline
    ):
        settle(page)

    costs = read_economics(project)
    assert (costs.value, costs.margin, costs.fixed_cost) == (95.5, 0.35, 250)
    assert (costs.audience_size, costs.currency) == (2_000_000, "€")
    assert sorted(costs.contact_cost.values()) == [0.0625, 0.125]
    assert list(costs.discount_share.values()) == [0.025]
    expect(page.get_by_text("Across 2,000,000 customers")).to_be_visible()

    page.get_by_role("textbox", name="Audience size").fill(str(10**13))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Across 10,000,000,000,000 customers")).to_be_visible()
    settle(page)
    assert set(page.locator("[data-testid=stMetricValue] *").evaluate_all(CLIPPED)) == {False}

    click(page, "Refit for the present costs")
    expect(page.get_by_text("out of date")).to_have_count(0, timeout=120_000)
    assert_no_error(page)
