"""Starts the dashboard from the command line."""

import os
import socket
from pathlib import Path

import uplift_core
from uplift_core.errors import InputError
from uplift_core.server import settings

LOOPBACK = "127.0.0.1"


def launch(
    port: int | None = None,
    host: str = "",
    open_browser: bool = True,
    data_dir: Path | str | None = None,
    scheduler: str | None = None,
) -> None:
    """Serve until interrupted. With no port given, take the first free one from 8501."""
    host = host or LOOPBACK
    _require_free(host, port or 0)
    if data_dir is not None:
        if not Path(data_dir).is_dir():
            raise InputError(f"The data folder {data_dir} does not exist. Check --data-dir.")
        os.environ[settings.DATA_DIR] = str(Path(data_dir).resolve())
    if scheduler is not None:
        os.environ[settings.SCHEDULER] = scheduler
    os.environ[settings.OPEN_BROWSER] = "1" if open_browser else ""

    from uplift_core.server.streamlit_internals import serve

    ports = [] if port is None else [f"--server.port={port}"]
    serve(str(app_path()), f"--server.address={host}", *ports)


def _require_free(host: str, port: int) -> None:
    """Streamlit would only log the failure, and exit."""
    if not 0 <= port <= 65535:
        raise InputError(f"{port} is not a port. Give a number up to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(
            f"Liftboard cannot listen on {host}: {error.strerror}. Give a free port to --port, "
            "and one of this machine's addresses to --host."
        ) from error


def app_path() -> Path:
    """A wheel carries the dashboard inside the package; a checkout has it beside the package."""
    package = Path(uplift_core.__file__).parent
    packaged = package / "dashboard" / "app.py"
    return packaged if packaged.exists() else package.parent / "app.py"
