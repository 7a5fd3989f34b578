"""Navigation, the Projects page, and the widgets that pages share."""

import sys
from pathlib import Path

from playwright.sync_api import expect

from pages.ui.shell.steps import STEPS
from tests.browser.driving import ROOT, Server, assert_no_error, click, go_to, settle, visit

AWKWARD = "![x](http://a.invalid/x.png) **b** <i>$5 & $6</i> :smile: www.a.invalid `a@b.invalid"


def sidebar(page):
    return page.get_by_test_id("stSidebar")


def test_a_cold_deep_link_to_any_page_opens_it_in_its_project(server, page):
    project = server.home.create("Deep link")
    for step in reversed(STEPS.values()):
        visit(page, server, step.name, project)
        expect(page.get_by_role("heading", level=1)).to_have_text(step.title)
        expect(sidebar(page)).to_contain_text("Deep link")
        assert_no_error(page)


def test_the_project_survives_links_refresh_back_and_a_restart(server, page, new_page):
    mine, other = server.home.create("Mine"), server.home.create("Other")
    visit(page, server, "train", mine)
    go_to(page, "Policy")
    logo = page.get_by_alt_text("Liftboard").bounding_box()
    page.mouse.click(logo["x"] + 10, logo["y"] + 10)
    settle(page)
    page.reload()
    go_to(page, "Projects")
    page.locator(f"a[href$='{other.id}']").click()
    expect(sidebar(page)).to_contain_text("Other")
    page.go_back()
    expect(sidebar(page)).to_contain_text("Mine")
    expect(page.get_by_role("heading", level=1)).to_have_text("Projects")
    server.stop()
    server.start()
    page.reload()
    expect(sidebar(page)).to_contain_text("Mine")
    stranger = new_page()
    visit(stranger, server)
    expect(sidebar(stranger)).to_contain_text("None open")


def test_the_next_step_is_light_on_a_dark_page(server, new_page):
    page = new_page(color_scheme="dark")
    visit(page, server, "policy")
    expect(page.get_by_text("Go to Data")).to_have_css("color", "rgb(143, 178, 255)")


def test_the_chosen_theme_survives_a_reload_on_another_page(server, page):
    visit(page, server, "policy")
    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    visit(page, server, "projects")
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(15, 21, 34)")


def test_on_a_phone_the_sidebar_folds_away_from_the_page(server, new_page):
    page = new_page(viewport={"width": 390, "height": 800}, is_mobile=True, has_touch=True)
    visit(page, server, "policy")
    for leave in (lambda: go_to(page, "Projects"), page.reload):
        page.get_by_test_id("stExpandSidebarButton").click()
        expect(sidebar(page)).to_have_attribute("data-collapsed", "false")
        leave()
        expect(sidebar(page)).to_have_attribute("data-collapsed", "true")


def test_a_project_is_renamed_duplicated_exported_deleted_and_imported(server, page, tmp_path):
    for listing in server.home.projects():
        server.home.delete(listing.id)
    visit(page, server, "projects", server.home.create("Spring"))
    click(page, "Rename")
    page.get_by_role("textbox", name="Name").fill(AWKWARD)
    click(page, "Save")
    expect(sidebar(page).locator("strong")).to_have_text(AWKWARD)
    assert page.locator("strong a, strong img").count() == 0
    click(page, "Duplicate")
    click(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(tmp_path / "copy.zip")
    click(page, "Close")
    for left in (1, 0):
        click(page, "Delete")
        assert len(server.home.projects()) == left + 1
        click(page, "Yes, delete it")
        expect(page.get_by_role("button", name="Rename")).to_have_count(left)
    click(page, "Import")
    page.locator("input[type=file]").set_input_files(tmp_path / "copy.zip")
    expect(sidebar(page).locator("strong")).to_have_text(f"{AWKWARD} (2)")
    settle(page)
    assert_no_error(page)


def test_shared_widgets_show_jobs_tables_charts_and_errors(tmp_path, page):
    script = Path(__file__).with_name("widgets_app.py")
    command = [sys.executable, "-m", "streamlit", "run", script, "--server.port={port}"]
    with Server(tmp_path, command, cwd=ROOT) as server:
        visit(page, server, project=server.home.create("Widgets"))
        expect(page.locator(".js-plotly-plot .trace")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert download.value.path().read_text("utf-8-sig").split() == ["Offer", "'=1+1"]
        assert_no_error(page)
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "25")
        page.reload()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Cancelled.")).to_be_visible()
        held = []
        page.route("**/_stcore/upload_file/**", lambda route: held.append(route))
        file = {"name": "opt-outs.csv", "mimeType": "text/csv", "buffer": b"id"}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_role("button", name="Use the file").click()
        expect(page.get_by_text("Waiting for your file")).to_be_visible()
        while not held:
            page.wait_for_timeout(50)
        held.pop().continue_()
        expect(page.get_by_text("Used: ['opt-outs.csv']")).to_be_visible()
        click(page, "Bad input")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("Fix **this**.")
        page.get_by_role("button", name="Bug").click()
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("Something went wrong")
        assert "a secret" not in page.content() and "a secret" in server.log
