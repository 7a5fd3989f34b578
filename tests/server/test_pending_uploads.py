import asyncio
from contextlib import suppress

import pytest
from starlette.responses import Response
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager

from uplift_core.server.pending_uploads import PENDING_UPLOADS, UploadWatch
from uplift_core.server.streamlit_internals import on_announced_upload


async def ignore(message):
    pass


async def cut_off(scope, receive, send):
    raise ConnectionError


@pytest.mark.parametrize(
    ("method", "server", "is_still_awaited"),
    [
        ("PUT", Response(status_code=204), True),
        ("PUT", Response(status_code=413), False),
        ("PUT", cut_off, False),
        ("DELETE", Response(status_code=204), False),
    ],
)
def test_an_upload_is_awaited_from_its_announcement_unless_it_fails_or_is_removed(
    method, server, is_still_awaited
):
    on_announced_upload(PENDING_UPLOADS.expect)
    (file,) = MemoryUploadedFileManager("/_stcore/upload_file").get_upload_urls("tab", ["a.csv"])
    assert file.file_id in PENDING_UPLOADS.of("tab") - PENDING_UPLOADS.of("another tab")
    scope = {"type": "http", "method": method, "path": file.upload_url}
    with suppress(ConnectionError):
        asyncio.run(UploadWatch(server)(scope, None, ignore))
    assert (file.file_id in PENDING_UPLOADS.of("tab")) == is_still_awaited


def test_an_uploads_address_is_still_sent_when_a_click_starts_a_new_draw():
    on_announced_upload(PENDING_UPLOADS.expect)
    queue, address = ForwardMsgQueue(), ForwardMsg()
    address.file_urls_response.response_id = "request"
    queue.enqueue(address)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [address]
