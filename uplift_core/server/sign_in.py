"""Who gets in: whoever holds the access token, or whoever an OIDC provider vouches for."""

import hmac
import html
import json
import secrets
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, Protocol
from urllib.parse import parse_qs, quote

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from streamlit.auth_util import get_secrets_auth_section
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette import starlette_websocket

from uplift_core.project.disk import replacing
from uplift_core.project.home import home_path
from uplift_core.server.settings import USERS, listed

COOKIE = "liftboard_access"
COOKIE_SECONDS = 30 * 24 * 3600
LONGEST_FORM = 1024
TOKEN_FORM = """<form method="post"><label for="token">Access token</label>
<input id="token" name="token" type="password" required autofocus>
<button>Sign in</button></form>"""


class SignIn(Protocol):
    def admits(self, connection: HTTPConnection) -> bool: ...

    async def challenge(self, request: Request) -> Response:
        """The answer to someone who is not admitted."""

    def instructions(self) -> str:
        """What to tell the person who started the server."""


def configured_sign_in() -> SignIn:
    return OidcSignIn(listed(USERS)) if get_secrets_auth_section() else TokenSignIn()


class TokenSignIn:
    @cached_property
    def token(self) -> str:
        """Kept between starts, so that a restart signs nobody out."""
        path = home_path() / "access-token"
        if not path.exists() or not path.read_text().strip():
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(32))
        return path.read_text().strip()

    def admits(self, connection: HTTPConnection) -> bool:
        return _same(connection.cookies.get(COOKIE, ""), self._cookie())

    async def challenge(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        chunked = "transfer-encoding" in request.headers
        if request.method != "POST" or chunked or int(length or 0) > LONGEST_FORM:
            return _page("Ask the person who started Liftboard for the access token.", TOKEN_FORM)
        form = parse_qs((await request.body()).decode("latin-1"))
        if not _same(form.get("token", [""])[0].strip(), self.token):
            return _page("That is not the access token. Check it and try again.", TOKEN_FORM)
        # One leading slash only: two would send the browser to another site.
        path = "/" + quote(request.scope["path"].lstrip("/"))
        query = request.scope["query_string"].decode("latin-1")
        response = RedirectResponse(f"{path}?{query}" if query else path, status_code=303)
        secure = request.scope["scheme"] == "https"
        response.set_cookie(COOKIE, self._cookie(), COOKIE_SECONDS, secure=secure, httponly=True)
        return response

    def instructions(self) -> str:
        return f"Sign in with this access token: {self.token}"

    def _cookie(self) -> str:
        return hmac.new(self.token.encode(), b"signed in", "sha256").hexdigest()


class OidcSignIn:
    """Streamlit's login proves who someone is; `users` says whether they may come in.

    A public provider vouches for anyone with an account, so an empty list admits nobody.
    """

    LOGIN_PATHS = frozenset({"/auth/login", "/auth/logout", "/oauth2callback"})

    def __init__(self, users: frozenset[str]) -> None:
        self._users = users

    def admits(self, connection: HTTPConnection) -> bool:
        if connection.scope["type"] == "http" and connection.scope["path"] in self.LOGIN_PATHS:
            return True
        user = _identity(connection)
        email = str(user.get("email", "")).lower()
        if not user.get("is_logged_in") or user.get("email_verified") in (False, "false"):
            return False
        _, at, domain = email.rpartition("@")
        return bool({"*", email, at + domain} & self._users)

    async def challenge(self, request: Request) -> Response:
        message = "Sign in with your organisation's account."
        if _identity(request):
            message = "This account has no access. Ask the person who started Liftboard to add it."
        address = html.escape(generate_login_redirect_url("default"))
        return _page(message, f'<a href="{address}">Sign in</a>')

    def instructions(self) -> str:
        if not self._users:
            return f"Nobody can sign in yet: list e-mail addresses or @domains in {USERS}."
        return f"Sign-in is through your OIDC provider, for: {', '.join(sorted(self._users))}"


def _identity(connection: HTTPConnection) -> dict[str, Any]:
    # st.user exists only inside a page's script, which is too late for uploads and downloads.
    cookie = starlette_websocket._get_signed_cookie_with_chunks(
        connection.cookies, starlette_websocket.USER_COOKIE_NAME
    )
    return json.loads(cookie) if cookie else {}


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _page(message: str, control: str) -> Response:
    template = Template(Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8"))
    page = template.substitute(message=html.escape(message), control=control)
    return HTMLResponse(page, status_code=401, headers={"Cache-Control": "no-store"})
