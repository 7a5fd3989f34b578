"""Files that a browser tab has been given, and that its page has not yet seen.

A page hears of an upload only when it is complete. The tab first asks for an address to send it
to, though, on the connection that carries its clicks, so that request precedes any later click.
"""

import math
import re
import threading
import time
from collections.abc import Iterable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_PATH = re.compile(r"/_stcore/upload_file/([^/]+)/([^/]+)$")
# How long a tab may take to start sending a file, or to tell its page that it has been sent.
PATIENCE_SECONDS = 120.0


class PendingUploads:
    def __init__(self) -> None:
        self._deadlines: dict[tuple[str, str], float] = {}
        self._lock = threading.Lock()

    def expect(self, session_id: str, file_id: str) -> None:
        with self._lock:
            self._deadlines[session_id, file_id] = time.monotonic() + PATIENCE_SECONDS

    def extend(self, session_id: str, file_id: str, seconds: float) -> None:
        with self._lock:
            if (session_id, file_id) in self._deadlines:
                self._deadlines[session_id, file_id] = time.monotonic() + seconds

    def forget(self, session_id: str, file_ids: Iterable[str]) -> None:
        with self._lock:
            for file_id in file_ids:
                self._deadlines.pop((session_id, file_id), None)

    def of(self, session_id: str) -> set[str]:
        with self._lock:
            now = time.monotonic()
            self._deadlines = {key: end for key, end in self._deadlines.items() if end > now}
            return {file_id for session, file_id in self._deadlines if session == session_id}


PENDING_UPLOADS = PendingUploads()


class UploadWatch:
    """An upload is waited for as long as it is being sent, and not once it fails or is removed."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        upload = scope.get("method") in {"PUT", "DELETE"} and UPLOAD_PATH.search(scope["path"])
        if not upload:
            await self._app(scope, receive, send)
            return
        session_id, file_id = upload.groups()
        has_arrived = False

        async def send_noting_success(message: Message) -> None:
            nonlocal has_arrived
            if message["type"] == "http.response.start":
                has_arrived = scope["method"] == "PUT" and message["status"] < 300
            await send(message)

        PENDING_UPLOADS.extend(session_id, file_id, math.inf)
        try:
            await self._app(scope, receive, send_noting_success)
        finally:
            PENDING_UPLOADS.extend(session_id, file_id, PATIENCE_SECONDS if has_arrived else 0)
