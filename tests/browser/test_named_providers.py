"""Signing in through an [auth.NAME] provider that, like Microsoft Entra, verifies no address."""

import sys

from playwright.sync_api import expect

from tests.browser.driving import ROOT, Server, settle
from tests.browser.identity_provider import identity_provider


def test_an_unverified_address_is_turned_away_and_a_listed_tenant_gets_in(tmp_path, new_page):
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port={port}"]
    settings = {"LIFTBOARD_SIGN_IN": "1", "LIFTBOARD_USERS": "@team.example,entra:tenant:ours"}
    server = Server(tmp_path, command, cwd=tmp_path, NO_PROXY="127.0.0.1", **settings)
    with identity_provider() as provider:
        client = 'client_id = "liftboard"\nclient_secret = "secret"\n'
        client += f'server_metadata_url = "{provider.url}/metadata"\n'
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit/secrets.toml").write_text(
            f'[auth]\nredirect_uri = "{server.url}/oauth2callback"\ncookie_secret = "{"s" * 40}"\n'
            f"[auth.entra]\n{client}[auth.other]\n{client}",
            encoding="utf-8",
        )

        def sign_in(**claims):
            provider.email, provider.claims, page = "ann@team.example", claims, new_page()
            page.goto(server.url)
            page.get_by_role("link", name="Sign in with entra").click()
            return page

        with server:
            stranger = sign_in(tid="theirs", oid="77")
            expect(stranger.get_by_text("LIFTBOARD_USERS: entra:id:77")).to_be_visible()
            settle(member := sign_in(tid="ours"))
            expect(member.get_by_role("heading", level=1)).to_have_text("Data")
