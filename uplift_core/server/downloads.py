"""Streams a project's files from disk. Streamlit's download button would hold them in memory."""

import hmac
import re
import secrets
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from uplift_core.store.project import Project

_SECRET = secrets.token_bytes(32)
_offered: dict[str, tuple[Path, str]] = {}


def download_link(project: Project, path: Path, file_name: str) -> str:
    """An unguessable address for one of the project's files, good until the server stops."""
    path = path.resolve()
    if not path.is_relative_to(project.path):
        raise ValueError(f"{path} is outside the project")
    offer = (path, safe_file_name(file_name))
    key = hmac.new(_SECRET, repr(offer).encode(), "sha256").hexdigest()
    _offered[key] = offer
    return f"/download/{key}"


def safe_file_name(name: str) -> str:
    return re.sub(r"[^\w .()%+-]+", "_", name).strip(" .")[-150:] or "download"


async def _download(request: Request) -> Response:
    path, file_name = _offered.get(request.path_params["key"], (None, ""))
    if path is None or not path.is_file():
        return PlainTextResponse("This link has expired. Reload the page for a new one.", 404)
    # Naming an encoding keeps Streamlit's gzip, and so the event loop, away from gigabytes.
    headers = {"Cache-Control": "no-store", "Content-Encoding": "identity"}
    return FileResponse(path, filename=file_name, headers=headers)


DOWNLOAD_ROUTE = Route("/download/{key}", _download)
