"""Signing in with the token. The transport calls the guard directly, and opens no socket."""

import asyncio
import time

import httpx
import pytest
from starlette.middleware.sessions import SessionMiddleware
from starlette.responses import PlainTextResponse

from uplift_core.server.guard import Guard
from uplift_core.server.settings import Access
from uplift_core.server.sign_in import COOKIE, COOKIE_SECONDS, TokenSignIn
from uplift_core.store.home import home_path


async def page_with_its_own_session(scope, receive, send):
    scope["session"]["state"] = "of a login"
    await PlainTextResponse("in")(scope, receive, send)


def ask(method="GET", url="http://localhost/", cookie="", **options):
    app = SessionMiddleware(page_with_its_own_session, "another key")
    guard = Guard(app, Access.for_address("0.0.0.0"), TokenSignIn())
    client = httpx.AsyncClient(transport=httpx.ASGITransport(guard), trust_env=False)
    headers = {"cookie": f"{COOKIE}={cookie}"} | options.pop("headers", {})
    return asyncio.run(client.request(method, url, headers=headers, **options))


def sign_in(url="http://localhost/"):
    return ask("POST", url, data={"token": f" {TokenSignIn().token} "})


def test_the_token_starts_a_session_that_streamlit_s_own_does_not_disturb():
    inside = ask(cookie=sign_in().cookies[COOKIE])
    assert inside.text == "in" and list(inside.cookies) == ["session"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_hidden_from_scripts_and_secure_where_the_connection_is(scheme):
    answer = sign_in(f"{scheme}://localhost//send?project=1")
    cookie = answer.headers["set-cookie"].lower()
    assert answer.headers["location"] == "/send?project=1"
    assert "httponly" in cookie and "samesite=lax" in cookie
    assert ("; secure" in cookie) == (scheme == "https")


def test_a_new_token_signs_everyone_out():
    cookie = sign_in().cookies[COOKIE]
    (home_path() / "access-token").unlink()
    assert ask(cookie=cookie).status_code == 401


def test_a_session_ends_even_if_the_browser_keeps_its_cookie(monkeypatch):
    cookie, later = sign_in().cookies[COOKIE], time.time() + COOKIE_SECONDS + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert ask(cookie=cookie).status_code == 401


def test_only_a_small_plain_form_is_read():
    token = TokenSignIn().token
    for options in [
        {"data": {"token": "güess"}},
        {"data": {"token": token, "padding": "x" * 2_000}},
        {"data": {"token": token}, "files": {"file": b"x"}},
        {"content": b"no boundary", "headers": {"content-type": "multipart/form-data"}},
    ]:
        answer = ask("POST", **options)
        assert answer.status_code == 401 and "set-cookie" not in answer.headers
