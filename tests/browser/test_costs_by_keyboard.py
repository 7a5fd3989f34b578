import time

import pytest
from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, settle, visit
from tests.pages.dated_project import copy_of, train_dated
from uplift_core.store.choices import read_economics, read_targeting

CLIPPED = "nodes => nodes.map(node => node.scrollWidth > node.clientWidth)"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train_dated(tmp_path_factory.mktemp("dated"))


def test_costs_typed_straight_through_are_all_kept_and_models_can_be_refitted(
    server, page, tmp_path, trained
):
    project = copy_of(trained, tmp_path, server.home)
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


def test_numbers_typed_on_a_busy_machine_are_read_as_a_files_are_or_refused(
    server, page, tmp_path, trained, busy_cpu
):
    project = copy_of(trained, tmp_path, server.home)
    visit(page, server, "policy", project)
    page.get_by_role("tab", name="Budget").click()

    def enter(name, text):
        page.get_by_role("textbox", name=name).fill(text, timeout=60_000)
        page.keyboard.press("Enter")

    enter("Cost per contact, 5 off", "0,15")
    enter("Audience size", "100.000")
    enter("Most contacts", "20.000")
    enter("Total budget", "5.000")
    expect(page.get_by_text("Type 5000 or 5")).to_be_visible(timeout=60_000)
    settle(page)
    costs, limits = read_economics(project), read_targeting(project)
    assert (costs.contact_cost["5 off"], costs.audience_size) == (0.15, 100_000)
    assert (limits.max_contacts, limits.budget) == (20_000, None)

    enter("Total budget", "5.000,50")
    expect(page.get_by_text("with a budget of $5,000").first).to_be_visible(timeout=60_000)
    assert read_targeting(project).budget == 5000.5
    names = page.get_by_role("textbox").evaluate_all("all => all.map(each => each.ariaLabel)")
    assert len(set(names)) == len(names) > 12
    settle(page)
    assert_no_error(page)
