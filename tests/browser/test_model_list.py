"""The Train page on a phone, and a press that follows an entry at once."""

from playwright.sync_api import expect

from tests.browser.driving import click, settle, visit
from tests.store.uploading import confirmed, uploaded
from uplift_core.jobs.queue import latest_job


def test_a_phone_shows_each_checkbox_and_a_refused_entry_holds_the_button(
    server, new_page, monkeypatch
):
    monkeypatch.setenv("LIFTBOARD_HOME", str(server.home.path))
    project, page = confirmed(uploaded()), new_page(viewport={"width": 390, "height": 800})
    visit(page, server, "train", project)
    page.get_by_text("Models and settings").click()
    settle(page)
    for title in ("Auto", "DR-learner", "Response model"):
        box = page.get_by_test_id("stCheckbox").filter(has_text=title)
        box.scroll_into_view_if_needed()
        expect(box).to_be_in_viewport(ratio=1)
    page.get_by_text("Settings of Uplift forest").click()
    page.get_by_role("textbox", name="Trees").fill("0")
    click(page, "Train")
    expect(page.get_by_text("must be 1 or more")).to_be_visible()
    assert latest_job(project) is None
