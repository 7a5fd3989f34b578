"""How long the dashboard takes to redraw in Chromium, after a page switch or a new cost."""

import argparse
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.scale import CONTACT_COST, project_for, train
from tests.browser.driving import Server, assert_no_error, launch_chromium, settle, visit

PAGES = ("Data", "Experiment", "Train", "Compare", "Segments", "Policy", "Send", "Results")
REPEATS = 3
PATIENCE = 600_000
STOPWATCH = """
for (const kind of ["mousedown", "keydown"]) {
    addEventListener(kind, event => { window.asked = event.timeStamp }, true)
}
new MutationObserver(changes => {
    if (changes.some(change => change.target.closest?.("[data-testid=stMain]"))) {
        window.drawn = performance.now()
    }
}).observe(document, {childList: true, subtree: true})
"""
AT_REST = "() => window.drawn > window.asked && performance.now() - window.drawn > 300"


def wait_for_warm_up(server: Server) -> None:
    """A new server compiles and imports in other processes, which would share the cores."""
    before, used = None, []
    while used != before:
        time.sleep(1)
        children = psutil.Process(server.process.pid).children(recursive=True)
        before, used = used, [round(child.cpu_times().user, 1) for child in children]


def seconds_to_redraw(page: Page, action: Callable[[], None]) -> float:
    """From the click or the key to the last change in the page, its charts included."""
    action()
    page.wait_for_function(AT_REST, polling=100)
    settle(page, PATIENCE)
    page.wait_for_function(AT_REST, polling=100)
    return float(page.evaluate("window.drawn - window.asked")) / 1000


def switch(page: Page, title: str) -> float:
    link = page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(f"{title}$"))
    return seconds_to_redraw(page, link.click)


def enter(field: Locator, amounts: list[float]) -> float:
    """Each amount is new, so that no cache holds its result."""
    seconds = []
    for amount in amounts:
        field.fill(f"{amount:g}")
        seconds.append(seconds_to_redraw(field.page, partial(field.press, "Enter")))
    assert_no_error(field.page)
    return statistics.median(seconds)


def time_switches(page: Page) -> None:
    first, again = ({title: switch(page, title) for title in PAGES} for _ in range(2))
    for title in PAGES:
        print(f"  to {title}: {again[title]:.2f} s (first visit {first[title]:.2f} s)", flush=True)


def time_entries(page: Page, rows: int) -> None:
    switch(page, "Policy")
    steps = range(1, REPEATS + 1)
    cost = page.get_by_role("textbox", name="Cost per contact")
    costs = [CONTACT_COST * (1 + step / 10) for step in steps]
    print(f"  a new cost: {enter(cost, costs):.2f} s", flush=True)
    seconds_to_redraw(page, page.get_by_role("tab", name="Budget").click)
    budget = page.get_by_role("textbox", name="Total budget")
    budgets = [rows * CONTACT_COST * step / 50 for step in steps]
    print(f"  a new budget: {enter(budget, budgets):.2f} s", flush=True)


def time_dashboard(rows: int, models: str, folder: Path) -> None:
    if not (project_for(rows, models) / "run").exists():
        train(rows, models)
    # A copy, since the entries are stored in the project.
    copy = shutil.copytree(project_for(rows, models), folder / "project")
    with Server(folder) as server, sync_playwright() as playwright:
        wait_for_warm_up(server)
        page = launch_chromium(playwright).new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE)
        page.add_init_script(STOPWATCH)
        visit(page, server, "projects", server.home.link(str(copy)))
        time_switches(page)
        time_entries(page, rows)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["1000000:default", "14000000:default"]
    parser.add_argument("cases", nargs="*", default=cases, metavar="ROWS:MODELS")
    for case in parser.parse_args(arguments).cases:
        rows, models = case.split(":")
        print(case, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            time_dashboard(int(rows), models, Path(folder))


if __name__ == "__main__":
    main()
