"""What app.py wraps around the pages. It applies however the server was started."""

import os
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil
import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route

from uplift_core.jobs.processes import STANDBY, start_module
from uplift_core.server import streamlit_internals
from uplift_core.server.downloads import DOWNLOAD_ROUTE
from uplift_core.server.guard import Guard
from uplift_core.server.pending_uploads import PENDING_UPLOADS, UploadWatch
from uplift_core.server.settings import OPEN_BROWSER, Access
from uplift_core.server.sign_in import configured_sign_in

WARM_UP_MODULE = "uplift_core.workflow.warmup"


def middleware() -> list[Middleware]:
    streamlit_internals.forbid_address_lookups()
    # A second lock on the WebSocket. The names depend on the address, so config.toml cannot say.
    streamlit_internals.set_option("server.allowedHosts", sorted(access().hosts))
    streamlit_internals.on_announced_upload(PENDING_UPLOADS.expect)
    return [
        Middleware(Guard, access=access(), sign_in=configured_sign_in()),
        Middleware(UploadWatch),
    ]


def routes(first_page: str) -> list[Route]:
    """Streamlit serves the first page at / alone, so its own name is sent there."""

    def to_root(request: Request) -> RedirectResponse:
        return RedirectResponse(f"/?{request.url.query}".removesuffix("?"))

    return [DOWNLOAD_ROUTE, Route(f"/{first_page}", to_root)]


def access() -> Access:
    return Access.for_address(_address())


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    url = _url()
    print(f"Liftboard is running at {url}  (Ctrl+C stops it)", flush=True)
    if access().sign_in:
        print(configured_sign_in().instructions(), flush=True)
    if os.environ.get(OPEN_BROWSER):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    STANDBY.is_wanted = True
    threading.Thread(target=_warm_up, daemon=True).start()
    yield


def _warm_up() -> None:
    """Compile the kernels in the background, so that the first training need not."""
    with start_module(WARM_UP_MODULE) as process, suppress(psutil.Error):
        psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    STANDBY.prepare()


def _address() -> str:
    return st.get_option("server.address") or "0.0.0.0"


def _url() -> str:
    host = "localhost" if _address() in {"0.0.0.0", "::"} else _address()
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}"
