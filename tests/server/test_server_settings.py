import asyncio
import socket

import httpx
import pytest
from starlette.responses import PlainTextResponse

from uplift_core.errors import InputError
from uplift_core.server import application, streamlit_internals
from uplift_core.server.data_files import data_file, list_data_files
from uplift_core.server.downloads import download_link
from uplift_core.server.guard import Guard
from uplift_core.server.launch import launch
from uplift_core.server.settings import Access
from uplift_core.server.sign_in import TokenSignIn
from uplift_core.store.home import Home


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "localhost"])
def test_loopback_needs_no_sign_in(address):
    assert not Access.for_address(address).sign_in


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1", "team.example"])
def test_any_other_address_does(address):
    access = Access.for_address(address)
    assert access.sign_in and socket.gethostname().lower() in access.hosts


def test_a_name_for_a_proxy_turns_sign_in_on(monkeypatch):
    monkeypatch.setenv("LIFTBOARD_HOSTS", "Team.example")
    access = Access.for_address("127.0.0.1")
    assert access.sign_in and "team.example" in access.hosts


def test_a_socket_bound_wider_than_configured_still_demands_sign_in():
    guard = Guard(PlainTextResponse("in"), Access.for_address("127.0.0.1"), TokenSignIn())
    # This transport calls the guard directly, and opens no socket.
    for address, status in [("127.0.0.1", 200), ("192.0.2.1", 401)]:
        client = httpx.AsyncClient(transport=httpx.ASGITransport(guard), trust_env=False)
        response = asyncio.run(client.get(f"http://{address}/", headers={"host": "localhost"}))
        assert response.status_code == status


def test_the_data_folder_offers_its_own_files_and_nothing_else(tmp_path, monkeypatch):
    assert list_data_files() == []
    folder, private = tmp_path / "data", tmp_path / "data-private"
    for path in (folder / "may/a.csv", folder / "b.txt", folder / ".env", private / "pay.csv"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (folder / "pay.csv").symlink_to(private / "pay.csv")
    (folder / "private").symlink_to(private)
    (folder / "loop").symlink_to(folder / "loop")
    monkeypatch.setenv("LIFTBOARD_DATA_DIR", str(folder))
    assert list_data_files() == ["b.txt", "may/a.csv"]
    assert list_data_files({".csv"}) == ["may/a.csv"]
    assert data_file("may/a.csv") == folder / "may/a.csv"
    for name in ("pay.csv", "private/pay.csv", "../data-private/pay.csv", str(private), ".env"):
        with pytest.raises(InputError, match="not in the data folder"):
            data_file(name)


def test_no_link_is_made_for_a_file_outside_the_project():
    project = Home().create("Test")
    with pytest.raises(ValueError, match="outside"):
        download_link(project, project.path / ".." / "access-token", "token.txt")


def test_a_missing_data_folder_is_named_before_anything_starts(tmp_path):
    with pytest.raises(InputError, match="--data-dir"):
        launch(data_dir=tmp_path / "missing")


def test_streamlit_is_given_the_same_hosts_as_the_guard(monkeypatch):
    monkeypatch.setenv("LIFTBOARD_HOSTS", "team.example")
    monkeypatch.setattr("streamlit.get_option", {"server.address": "127.0.0.1"}.get)
    monkeypatch.setattr(streamlit_internals, "set_option", (options := {}).__setitem__)
    application.middleware()
    assert options == {"server.allowedHosts": ["127.0.0.1", "::1", "localhost", "team.example"]}


def test_a_port_that_is_taken_is_named_before_anything_starts():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        launch(taken.getsockname()[1])
