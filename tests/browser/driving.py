"""A real server, and ways to drive it through a browser."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import expect

from uplift_core.store.home import Home

ROOT = Path(__file__).parents[2]
OFFLINE = Path(__file__).with_name("offline")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No name resolves, so a request to another host is recorded but goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
]
IDLE = """() => document.querySelector('[data-testid=stApp]')?.dataset.testScriptState
    === 'notRunning' && document.querySelector('h1')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')"""


class Server:
    """The dashboard on loopback. `command` may hold {port}; the default is `streamlit run`."""

    def __init__(self, folder, command=None, cwd=ROOT, **environment):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "home").mkdir(parents=True, exist_ok=True)
        self.home = Home((folder / "home").resolve())
        self._log = folder / "server.log"
        default = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port={port}"]
        self._command = [str(part).replace("{port}", str(self.port)) for part in command or default]
        self._cwd = cwd
        self._environment = {
            **os.environ,
            "LIFTBOARD_HOME": str(self.home.path),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(OFFLINE), os.getenv("PYTHONPATH")])),
            **environment,
        }

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        starts = self.log.count("is running at") if self._log.exists() else 0
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._cwd, env=self._environment, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 90
        while self.log.count("is running at") == starts:
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.05)
        return self

    def stop(self):
        if self.process.poll() is None:
            children = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            for child in children:
                if child.is_running():
                    child.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        assert "OUTSIDE CALL" not in self.log


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


def settle(page, timeout=60_000):
    """Wait until Streamlit has been idle for a few looks in a row."""
    calm = 0
    while calm < 4:
        page.wait_for_timeout(75)
        if page.evaluate(f"() => Boolean(({IDLE})())"):
            calm += 1
        else:
            calm = 0
            page.wait_for_function(IDLE, timeout=timeout)


def visit(page, server, path="", project=None):
    page.goto(f"{server.url}/{path}" + (f"?project={project.id}" if project else ""))
    settle(page)


def go_to(page, title):
    """Follow the sidebar's link to a page."""
    page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(f"{title}$")).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    settle(page)


def click(page, name):
    page.get_by_role("button", name=re.compile(f"(^| ){re.escape(name)}$")).first.click()
    settle(page)


def assert_no_error(page):
    errors = page.locator("[data-testid=stException], [data-testid=stAlertContentError]")
    assert errors.all_inner_texts() == []
    assert page.get_by_text("Page not found").count() == 0
