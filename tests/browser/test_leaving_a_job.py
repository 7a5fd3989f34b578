"""While a job's bar ticks, no click or reload may leave the window white."""

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.driving import assert_no_error, go_to, visit
from tests.store.uploading import confirmed, uploaded
from uplift_core.jobs.queue import Job


@pytest.fixture
def training(server):
    """A project whose job runs for as long as the test does."""
    project = server.home.link(confirmed(uploaded()).path)
    claim = project.claim()
    project.work.write("job", Job("id", "train", {}, "running", 0.3, "Fitting"))
    yield project
    claim.release()


@pytest.fixture
def crashes(page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    return errors


class Wire:
    """Stands between the browser and the server, to give a tick of the bar the worst timing."""

    def __init__(self, page):
        self.tick = self.held_click = None
        self.ticks_before_clicks = False
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self.browser, self.server = browser, browser.connect_to_server()
        self.browser.on_message(self._to_server)
        self.server.on_message(self._to_browser)

    def _to_server(self, message):
        request = BackMsg.FromString(message).rerun_script
        if request.is_auto_rerun:
            self.tick = message
        elif request.page_script_hash and self.ticks_before_clicks:
            self.held_click, message = message, self.tick
        self.server.send(message)

    def _to_browser(self, message):
        if self.held_click and ForwardMsg.FromString(message).HasField("script_finished"):
            self.server.send(self.held_click)
            self.held_click = None
        self.browser.send(message)


def at_the_bar(page, wire):
    wire.tick = None
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "30")
    while wire.tick is None:
        page.wait_for_timeout(50)


def test_a_click_as_a_tick_ends_and_a_reload_both_show_their_page(
    server, page, training, crashes, busy_cpu
):
    wire = Wire(page)
    visit(page, server, "train", training)
    for title in ("Send", "Projects", "Results"):
        at_the_bar(page, wire)
        wire.ticks_before_clicks = True
        go_to(page, title)
        wire.ticks_before_clicks = False
        go_to(page, "Train")
        page.reload()
    at_the_bar(page, wire)
    assert crashes == []
    assert_no_error(page)


def test_a_tick_that_comes_after_the_next_page_is_ignored(server, page, training, crashes):
    wire = Wire(page)
    visit(page, server, "train", training)
    at_the_bar(page, wire)
    go_to(page, "Policy")
    wire.server.send(wire.tick)
    page.wait_for_timeout(1000)
    assert crashes == []
    expect(page.get_by_role("heading", level=1)).to_have_text("Policy")
    expect(page.get_by_role("progressbar")).to_have_count(0)
