from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, click, settle, visit
from uplift_core.data.demo import demo_test
from uplift_core.models.catalogue import ModelSpec
from uplift_core.store.choices import PLAN
from uplift_core.study.plan import Plan

MARKUP = "![x](http://images.invalid/x.png) <b>$1$</b> *y*"


def test_a_file_per_arm_with_markup_in_its_names_is_trained_across_a_refresh(page, server):
    test = demo_test(1500).rename(columns={"order_value": MARKUP})

    def upload(name, arm):
        rows = test[test["offer"] == arm].drop(columns="offer").to_csv(index=False)
        file = {"name": name, "mimeType": "text/csv", "buffer": rows.encode()}
        page.locator("input[type=file]").first.set_input_files(file)

    visit(page, server)
    upload("control.csv", "No coupon")
    page.locator("summary", has_text="Sheets and more files").click()
    settle(page)
    upload("<i>*5* off.csv", "5 off")
    expect(page.get_by_text("in 2 arms")).to_contain_text("<i>*5* off")
    page.reload()
    expect(page.get_by_role("listitem").filter(has_text=MARKUP)).to_be_visible()
    click(page, "Confirm and continue")
    expect(page.get_by_text("“<i>*5* off” changed “purchased”")).to_be_visible()

    project = server.home.open(server.home.projects()[0].id)
    project.write(PLAN, Plan((ModelSpec("t", "t"),), split="holdout"))
    page.get_by_role("link", name="Next: Train").click()
    expect(page.get_by_text("To train: T-learner")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page.get_by_role("link", name="straight to Policy")).to_be_visible(timeout=180_000)
    assert_no_error(page)
