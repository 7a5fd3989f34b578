"""The guards of a real server. Foreign names appear only in headers: every call is to loopback."""

import re
import socket
import sys
import zipfile

import httpx
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser.driving import ROOT, Server, assert_no_error, click, settle
from tests.browser.identity_provider import identity_provider

LAUNCH = "from uplift_core.server.launch import launch; launch({port}, open_browser=False)"
PATHS = ["/", "/projects", "/media/a.csv", "/download/a", "/_stcore/upload_file/a/b"]


def status(server, path="/", method="GET", **options):
    return httpx.request(method, server.url + path, trust_env=False, **options).status_code


def opens_websocket(server, host=None, **options):
    address = f"ws://{host or '127.0.0.1'}:{server.port}/_stcore/stream"
    with socket.create_connection(("127.0.0.1", server.port)) as loopback:
        try:
            with connect(address, sock=loopback, proxy=None, **options):
                return True
        except InvalidStatus:
            return False


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    command = [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT)!r}); {LAUNCH}"]
    with Server(folder, command, cwd=folder, LIFTBOARD_SIGN_IN="1") as running:
        yield running


def test_foreign_hosts_and_origins_are_refused(server):
    assert status(server) == 200 and opens_websocket(server, origin=server.url)
    assert status(server, headers={"Host": "other.invalid"}) == 400
    assert not opens_websocket(server, host="other.invalid")
    for origin in ("http://other.invalid", "http://127.0.0.1:1", "null"):
        assert status(server, headers={"Origin": origin}) == 403
        assert not opens_websocket(server, origin=origin)


def test_pages_may_load_only_from_the_server(server):
    policy = httpx.get(server.url, trust_env=False).headers["content-security-policy"]
    assert "default-src 'self'" in policy and "http" not in policy and "*" not in policy


def test_nothing_is_served_without_the_token(shared_server):
    for path in PATHS:
        for method in ("GET", "PUT"):
            assert status(shared_server, path, method) == 401
    assert status(shared_server, headers={"Cookie": "liftboard_access=guess"}) == 401
    assert status(shared_server, method="POST", data={"token": "güess"}) == 401
    assert not opens_websocket(shared_server, origin=shared_server.url)


def test_the_printed_token_opens_the_page_asked_for_and_its_downloads(shared_server, page):
    project = shared_server.home.create('a/"b"')
    page.goto(f"{shared_server.url}/projects?project={project.id}")
    page.get_by_label("Access token").fill(re.search(r"token: (\S+)", shared_server.log)[1])
    click(page, "Sign in")
    expect(page.get_by_text("Open now")).to_be_visible()
    click(page, "Export")
    link = page.get_by_role("link", name="Download")
    with page.expect_download() as download:
        link.click()
    assert download.value.suggested_filename == "a_b_.liftboard.zip"
    assert zipfile.ZipFile(download.value.path()).namelist() == ["project.json"]
    assert status(shared_server, link.get_attribute("href")) == 401


def test_oidc_admits_listed_accounts_only(tmp_path, new_page):
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port={port}"]
    settings = {"LIFTBOARD_SIGN_IN": "1", "LIFTBOARD_USERS": "@team.example"}
    server = Server(tmp_path, command, cwd=tmp_path, NO_PROXY="127.0.0.1", **settings)
    with identity_provider() as provider:
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit/secrets.toml").write_text(
            f'[auth]\nredirect_uri = "{server.url}/oauth2callback"\ncookie_secret = "{"s" * 40}"\n'
            'client_id = "liftboard"\nclient_secret = "secret"\n'
            f'server_metadata_url = "{provider.url}/metadata"\n'
        )
        with server:
            assert {status(server, path) for path in PATHS} == {401}
            assert not opens_websocket(server, origin=server.url)
            for provider.email in ("user@notteam.example", "user@team.example"):
                page = new_page()
                page.goto(server.url)
                page.get_by_role("link", name="Sign in").click()
                if provider.email == "user@notteam.example":
                    expect(page.get_by_text("This account has no access")).to_be_visible()
            settle(page)
            expect(page.get_by_role("heading", level=1)).to_have_text("Data")
            assert_no_error(page)
