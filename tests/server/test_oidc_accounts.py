"""Which of a provider's accounts get in, and what is checked at start."""

import pytest

from uplift_core.errors import InputError
from uplift_core.server import sign_in, streamlit_internals
from uplift_core.server.sign_in import OidcSignIn

ANN = {"is_logged_in": True, "provider": "default", "email": "Ann@team.example", "sub": "aB1"}


@pytest.mark.parametrize(
    ("users", "claims", "is_admitted"),
    [
        ("@Team.example", {"email_verified": True}, True),
        ("ann@team.example", {"email_verified": "true"}, True),
        ("@team.example", {}, False),
        ("ann@team.example", {"email_verified": False}, False),
        ("@team.example", {"xms_edov": True}, True),
        ("@team.example", {"xms_edov": False}, False),
        ("id:aB1", {}, True),
        ("id:ab1", {}, False),
        ("id:77", {"oid": "77"}, True),
        ("tenant:42", {"tid": "42"}, True),
        ("tenant:42", {"tid": "43"}, False),
        ("id:aB1", {"provider": "partner"}, False),
        ("partner:id:aB1", {"provider": "partner"}, True),
        ("*", {}, True),
        ("*", {"provider": "removed"}, False),
        ("*", {"is_logged_in": False}, False),
        ("", {"email_verified": True}, False),
    ],
)
def test_an_address_counts_only_if_verified_and_an_id_only_for_its_provider(
    users, claims, is_admitted
):
    gate = OidcSignIn(frozenset(users.split()), ["default", "partner"])
    assert gate.is_listed(ANN | claims) == is_admitted


def test_a_missing_extra_is_named_at_start(monkeypatch):
    monkeypatch.setattr(streamlit_internals, "auth_section", lambda: {"client_id": "liftboard"})
    monkeypatch.setattr(streamlit_internals, "has_authlib", lambda: False)
    monkeypatch.setenv("LIFTBOARD_SIGN_IN", "1")
    with pytest.raises(InputError, match=r"\.\[oidc\]"):
        sign_in.configured_sign_in()
