"""The gate that every request and WebSocket passes before Streamlit sees it."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uplift_core.server.settings import HOSTS, Access, is_loopback
from uplift_core.server.sign_in import REFUSED_SOCKET, SignIn

# Whatever text reaches a page, the browser may load from and send to this server only.
CONTENT_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
    "connect-src 'self' data: blob:; worker-src 'self' blob:; object-src 'none'; "
    "base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
)
SAFETY_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access, sign_in: SignIn) -> None:
        self._app = app
        self._access = access
        self._sign_in = sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        if scope["type"] not in ("http", "websocket"):
            await self._app(scope, receive, send)
        elif refusal := self._refusal(HTTPConnection(scope)):
            answer = refusal if scope["type"] == "http" else REFUSED_SOCKET
            await answer(scope, receive, send_with_headers)
        elif self._is_exposed(scope):
            await self._sign_in.serve(self._app, scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> Response | None:
        host = connection.headers.get("host", "").lower()
        if _host_name(host) not in self._access.hosts:
            return PlainTextResponse(
                f"Liftboard does not answer to this name. To allow it, list it in {HOSTS}.", 400
            )
        origin = connection.headers.get("origin")
        if origin is not None and origin.lower() not in {f"http://{host}", f"https://{host}"}:
            return PlainTextResponse("Liftboard does not answer other sites' requests.", 403)
        return None

    def _is_exposed(self, scope: Scope) -> bool:
        # The socket has the last word, in case another program bound it wider than configured.
        address, _ = scope.get("server") or ("", None)
        return self._access.sign_in or not is_loopback(address)


def _host_name(header: str) -> str | None:
    try:
        return None if "@" in header else urlsplit(f"//{header}").hostname
    except ValueError:
        return None
