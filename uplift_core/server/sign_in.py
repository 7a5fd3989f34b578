"""Who gets in: whoever holds the access token, or whoever an OIDC provider vouches for."""

import hmac
import html
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import streamlit as st
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.errors import StreamlitAuthError

from uplift_core.errors import InputError
from uplift_core.server import streamlit_internals
from uplift_core.server.settings import USERS, Access, listed
from uplift_core.store.disk import replacing
from uplift_core.store.home import home_path

COOKIE = "liftboard_access"
COOKIE_SECONDS = 30 * 24 * 3600
LONGEST_FORM = 1024
FORM_TYPE = "application/x-www-form-urlencoded"
REFUSED_SOCKET = WebSocketClose(code=1008)
DEFAULT_PROVIDER = "default"
# `oid` and `tid` are Microsoft Entra's: the object and tenant IDs that its admin centre shows.
ID_CLAIMS = (("id", "oid"), ("id", "sub"), ("tenant", "tid"))
Claims = dict[str, Any]
TOKEN_FORM = """<form method="post"><label for="token">Access token</label>
<input id="token" name="token" type="password" required autofocus>
<button>Sign in</button></form>"""


class SignIn(ABC):
    async def serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """Only those who are admitted reach `app`."""
        if not self.admits(HTTPConnection(scope)):
            is_socket = scope["type"] == "websocket"
            app = REFUSED_SOCKET if is_socket else await self.challenge(Request(scope, receive))
        await app(scope, receive, send)

    @abstractmethod
    def admits(self, connection: HTTPConnection) -> bool: ...

    @abstractmethod
    async def challenge(self, request: Request) -> Response:
        """The answer to someone who is not admitted."""

    @abstractmethod
    def instructions(self) -> str:
        """What to tell the person who started the server."""


def configured_sign_in() -> SignIn:
    if not (auth := streamlit_internals.auth_section()):
        return TokenSignIn()
    sign_in = OidcSignIn(listed(USERS, keep_case=True), _providers(auth))
    # On loopback the section may be another app's, and is never used.
    if Access.for_address(st.get_option("server.address") or "0.0.0.0").sign_in:
        sign_in.require_ready()
    return sign_in


class TokenSignIn(SignIn):
    @cached_property
    def token(self) -> str:
        """Kept between starts, so that a restart signs nobody out."""
        path = home_path() / "access-token"
        if not path.exists() or not path.read_text(encoding="utf-8").strip():
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(32), encoding="utf-8")
        return path.read_text(encoding="utf-8").strip()

    async def serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        """The session is signed with the token, so a new token signs everyone out."""
        # Streamlit keeps its own session in `scope`, so ours goes in a copy that it never sees.
        gate = partial(super().serve, lambda _, receive, send: app(scope, receive, send))
        is_secure = scope.get("scheme") == "https"
        sessions = SessionMiddleware(gate, self.token, COOKIE, COOKIE_SECONDS, https_only=is_secure)
        await sessions(dict(scope), receive, send)

    def admits(self, connection: HTTPConnection) -> bool:
        return "signed_in" in connection.session

    async def challenge(self, request: Request) -> Response:
        if not _is_small_form(request):
            return _page("Ask the person who started Liftboard for the access token.", TOKEN_FORM)
        given = str((await request.form()).get("token", "")).strip()
        if not hmac.compare_digest(given.encode(), self.token.encode()):
            return _page("That is not the access token. Check it and try again.", TOKEN_FORM)
        request.session["signed_in"] = True
        # One leading slash only: two would send the browser to another site.
        path = "/" + quote(request.scope["path"].lstrip("/"))
        query = request.scope["query_string"].decode("latin-1")
        return RedirectResponse(f"{path}?{query}" if query else path, status_code=303)

    def instructions(self) -> str:
        return f"Sign in with this access token: {self.token}"


class OidcSignIn(SignIn):
    """Streamlit's login proves who someone is; `users` says whether they may come in.

    A public provider vouches for anyone with an account, so an empty list admits nobody.
    """

    LOGIN_PATHS = frozenset({"/auth/login", "/auth/logout", "/oauth2callback"})

    def __init__(self, users: frozenset[str], providers: list[str]) -> None:
        self._users, self._providers = users, providers
        self._addresses = {each.lower() for each in users if ":" not in each}

    def require_ready(self) -> None:
        """Streamlit would find these faults only once someone tries to sign in."""
        if not (streamlit_internals.has_authlib() and find_spec("httpx")):
            raise InputError(
                "secrets.toml has an [auth] section, and signing in with it needs the oidc extra. "
                'Install it with: pip install ".[oidc]"'
            )
        try:
            for provider in self._providers:
                streamlit_internals.validate_provider(provider)
        except StreamlitAuthError as error:
            raise InputError(" ".join(str(error).split())) from error

    def admits(self, connection: HTTPConnection) -> bool:
        if connection.scope["type"] == "http" and connection.scope["path"] in self.LOGIN_PATHS:
            return True
        return self.is_listed(streamlit_internals.signed_in_user(connection.cookies))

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
        if user := streamlit_internals.signed_in_user(request.cookies):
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
        url = html.escape(streamlit_internals.login_url(provider))
        return f'<p><a href="{url}">{label}</a></p>'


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


def _is_small_form(request: Request) -> bool:
    """A stranger's body is read only if it is of a stated size, and can hold no files."""
    headers = request.headers
    return (
        request.method == "POST"
        and headers.get("content-type", "").partition(";")[0] == FORM_TYPE
        and "transfer-encoding" not in headers
        and int(headers.get("content-length") or 0) <= LONGEST_FORM
    )


def _page(message: str, control: str) -> Response:
    template = Template(Path(__file__).with_name("sign_in.html").read_text(encoding="utf-8"))
    page = template.substitute(message=html.escape(message), control=control)
    return HTMLResponse(page, status_code=401, headers={"Cache-Control": "no-store"})
