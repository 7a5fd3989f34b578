"""Every use of Streamlit that its documentation does not promise.

pyproject.toml holds Streamlit to one minor release for their sake. Before moving to another, run
tests/test_others_internals.py and the browser tests.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from streamlit import auth_util, config, net_util, user_info
from streamlit.delta_generator_singletons import context_dg_stack, get_default_dg_stack_value
from streamlit.runtime import forward_msg_queue
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import RerunException, get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadFileUrlInfo
from streamlit.web.server.starlette import starlette_websocket

ADDRESS_LOOKUPS = ("get_external_ip", "get_internal_ip")
# What ends a draw of a page when a newer one is asked for.
CutShort = RerunException
set_option = config.set_option
auth_section = auth_util.get_secrets_auth_section
has_authlib = auth_util.is_authlib_installed
validate_provider = auth_util.validate_auth_credentials
login_url = user_info.generate_login_redirect_url
_new_addresses = MemoryUploadedFileManager.get_upload_urls


def serve(script: str, *options: str) -> None:
    """As `streamlit run` does, in this process."""
    from streamlit.web import cli

    forbid_address_lookups()
    with suppress(cli.click.Abort):  # Ctrl+C is how the dashboard is meant to end.
        cli.main(["run", script, *options], prog_name="streamlit", standalone_mode=False)


def forbid_address_lookups() -> None:
    """Streamlit asks outside hosts for this machine's address when it meets a strange Origin."""
    for name in ADDRESS_LOOKUPS:
        getattr(net_util, name)  # After a rename, better no server than one that calls out.
        setattr(net_util, name, lambda: None)


def signed_in_user(cookies: dict[str, str]) -> dict[str, Any]:
    """st.user exists only inside a page's script, which is too late for uploads and downloads."""
    name = starlette_websocket.USER_COOKIE_NAME
    return json.loads(starlette_websocket._get_signed_cookie_with_chunks(cookies, name) or "{}")


def on_announced_upload(notice: Callable[[str, str], None]) -> None:
    """`notice` gets the IDs of the session and the file when a tab asks where to send a file."""

    def noting(
        manager: MemoryUploadedFileManager, session_id: str, file_names: Sequence[str]
    ) -> list[UploadFileUrlInfo]:
        addresses = _new_addresses(manager, session_id, file_names)
        for address in addresses:
            notice(session_id, address.file_id)
        return addresses

    MemoryUploadedFileManager.get_upload_urls = noting  # type: ignore[method-assign, assignment]
    # A click would discard the address if it is still unsent, and the file would never be uploaded.
    forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response"}


def release_upload(file_id: str) -> None:
    """Streamlit would hold the bytes in memory for as long as the tab stays open."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def current_session_id() -> str:
    context = get_script_run_ctx()
    return context.session_id if context else ""


def forget_fragments() -> None:
    """Call it before anything of a whole page is drawn.

    What is left of a fragment, such as a progress bar or a dialog, sends elements to places that
    the browser's page does not have. It then logs "Bad delta path index" and shows a white window.
    """
    # A page that is asked for as a fragment ends runs on its thread, still inside its container.
    context_dg_stack.set(get_default_dg_stack_value())
    # After a page that ends with `st.stop`, a late tick of the last page's timer would be obeyed.
    if context := get_script_run_ctx():
        context.fragment_storage.clear()
