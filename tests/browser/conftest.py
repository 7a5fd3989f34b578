"""These tests are never skipped: without a browser they fail, and `make test` installs one."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import Server, launch_chromium

expect.set_options(timeout=30_000)
# It ends by itself, should the tests be killed.
SPIN = "import time\nend = time.monotonic() + 120\nwhile time.monotonic() < end: pass"
MOST_SPINNERS = 8


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        yield chromium
        chromium.close()


@pytest.fixture
def new_page(browser):
    """Opens a page as a new user, and fails the test if any page asks another host for anything."""
    contexts, outside = [], []

    def note(request):
        address = urlsplit(request.url)
        if address.scheme not in {"data", "blob"} and address.hostname != "127.0.0.1":
            outside.append(request.url)

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        context.on("request", note)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert outside == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def busy_cpu():
    """Keeps the cores busy, as other programs do on a user's machine, so that races show."""
    count = min(os.cpu_count() or 1, MOST_SPINNERS)
    spinners = [subprocess.Popen([sys.executable, "-S", "-c", SPIN]) for _ in range(count)]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.wait()
