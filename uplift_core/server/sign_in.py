"""Who gets in: whoever holds the access token, or whoever an OIDC provider vouches for."""

import hmac
import html
import json
import secrets
from collections.abc import Mapping
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any, Protocol
from urllib.parse import parse_qs, quote

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from streamlit import config
from streamlit.auth_util import (
    get_secrets_auth_section,
    is_authlib_installed,
    validate_auth_credentials,
)
from streamlit.errors import StreamlitAuthError
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette import starlette_websocket

from uplift_core.errors import InputError
from uplift_core.server.settings import USERS, Access, listed
from uplift_core.store.disk import replacing
from uplift_core.store.home import home_path

COOKIE = "liftboard_access"
COOKIE_SECONDS = 30 * 24 * 3600
LONGEST_FORM = 1024
DEFAULT_PROVIDER = "default"
# `oid` and `tid` are Microsoft Entra's: the object and tenant IDs that its admin centre shows.
ID_CLAIMS = (("id", "oid"), ("id", "sub"), ("tenant", "tid"))
Claims = dict[str, Any]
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
    if not (auth := get_secrets_auth_section()):
        return TokenSignIn()
    sign_in = OidcSignIn(listed(USERS, keep_case=True), _providers(auth))
    # On loopback the section may be another app's, and is never used.
    if Access.for_address(config.get_option("server.address") or "0.0.0.0").sign_in:
        sign_in.require_ready()
    return sign_in


class TokenSignIn:
    @cached_property
    def token(self) -> str:
        """Kept between starts, so that a restart signs nobody out."""
        path = home_path() / "access-token"
        if not path.exists() or not path.read_text(encoding="utf-8").strip():
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(32), encoding="utf-8")
        return path.read_text(encoding="utf-8").strip()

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

    def __init__(self, users: frozenset[str], providers: list[str]) -> None:
        self._users, self._providers = users, providers
        self._addresses = {each.lower() for each in users if ":" not in each}

    def require_ready(self) -> None:
        """Streamlit would find these faults only once someone tries to sign in."""
        if not (is_authlib_installed() and find_spec("httpx")):
            raise InputError(
                "secrets.toml has an [auth] section, and signing in with it needs the oidc extra. "
                'Install it with: pip install ".[oidc]"'
            )
        try:
            for provider in self._providers:
                validate_auth_credentials(provider)
        except StreamlitAuthError as error:
            raise InputError(" ".join(str(error).split())) from error

    def admits(self, connection: HTTPConnection) -> bool:
        if connection.scope["type"] == "http" and connection.scope["path"] in self.LOGIN_PATHS:
            return True
        return self.is_listed(_identity(connection))

    def is_listed(self, user: Claims) -> bool:
        if not user.get("is_logged_in") or user.get("provider") not in self._providers:
            return False
        if not self._users.isdisjoint(_entries(user)):
            return True
        if "*" in self._users:
            return user.get("email_verified") not in (False, "false")
        email = _verified_email(user)
        return "@" in email and bool({email, email[email.rindex("@") :]} & self._addresses)

    async def challenge(self, request: Request) -> Response:
        message = "Sign in with your organisation's account."
        if user := _identity(request):
            message = "This account has no access. Ask the person who started Liftboard to add it."
            if not _verified_email(user) and (entries := _entries(user)):
                message += (
                    " Your provider has not verified its e-mail address, so they must add this to "
                    f"{USERS}: {entries[0]}"
                )
        return _page(message, "\n".join(map(self._link, self._providers)))

    def instructions(self) -> str:
        if not self._users:
            return f"Nobody can sign in yet: list e-mail addresses or @domains in {USERS}."
        return f"Sign-in is through your OIDC provider, for: {', '.join(sorted(self._users))}"

    def _link(self, provider: str) -> str:
        is_named = provider != DEFAULT_PROVIDER and len(self._providers) > 1
        label = html.escape(f"Sign in with {provider}" if is_named else "Sign in")
        return f'<p><a href="{html.escape(generate_login_redirect_url(provider))}">{label}</a></p>'


def _providers(auth: Mapping[str, Any]) -> list[str]:
    """That of [auth] itself, and each [auth.NAME]."""
    named = [
        name
        for name, section in auth.items()
        if isinstance(section, Mapping) and name not in ("client_kwargs", "logout_params")
    ]
    has_default = "client_id" in auth or not named
    return list(dict.fromkeys([DEFAULT_PROVIDER] * has_default + named))


def _verified_email(user: Claims) -> str:
    """Some providers let anyone type any address. `xms_edov` is Microsoft Entra's assurance."""
    is_verified = user.get("email_verified", user.get("xms_edov")) in (True, "true", "1")
    return str(user.get("email", "")).lower() if is_verified else ""


def _entries(user: Claims) -> list[str]:
    """What would list this account by IDs that its provider assigns, and only that one knows."""
    provider = user.get("provider")
    prefix = "" if provider == DEFAULT_PROVIDER else f"{provider}:"
    return [f"{prefix}{kind}:{user[claim]}" for kind, claim in ID_CLAIMS if user.get(claim)]


def _identity(connection: HTTPConnection) -> Claims:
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
