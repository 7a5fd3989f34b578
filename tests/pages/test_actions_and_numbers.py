import pytest
from streamlit.testing.v1 import AppTest

from uplift_core.server.pending_uploads import PENDING_UPLOADS

SESSION = "test session id"


def form():
    import streamlit as st

    from pages.ui.shell.actions import action_button, one_draw
    from pages.ui.shell.fields import number_field
    from pages.ui.shell.stored import save_entries

    saved = st.session_state.setdefault("saved", {"cost": 1.0, "size": None, "ready": True})
    acts = st.session_state.setdefault("acts", [])
    save_entries()
    with one_draw(saved.get("page", "")):
        if saved.pop("file to take", False):
            st.rerun()
        cost, size = saved["cost"], saved["size"]
        number_field("Cost", cost, lambda new: saved.update(cost=new), min_value=0)
        number_field("Size", size, lambda new: saved.update(size=new), whole=True, optional=True)
        if saved["ready"] is not None:
            action_button("Go", lambda: acts.append((cost, size)), disabled=not saved["ready"])


@pytest.fixture
def app():
    return AppTest.from_function(form, default_timeout=60).run()


def test_a_button_acts_once_on_entries_that_arrive_with_its_press(app):
    app.text_input[0].set_value("0,15")
    app.text_input[1].set_value("100.000")
    app.button[0].click().run()
    assert app.run().session_state["acts"] == [(0.15, 100_000)]
    assert [field.value for field in app.text_input] == ["0.15", "100000"]


def test_a_button_acts_on_another_tabs_change_even_if_the_draw_starts_again(app):
    app.session_state["saved"].update({"cost": 7.0, "file to take": True})
    assert app.button[0].click().run().session_state["acts"] == [(7.0, None)]


@pytest.mark.parametrize("ready", [False, None])
def test_a_press_lapses_where_the_new_draw_disables_or_drops_the_button(app, ready):
    app.session_state["saved"]["ready"] = ready
    app.button[0].click().run()
    app.session_state["saved"]["ready"] = True
    assert app.run().session_state["acts"] == []


@pytest.mark.parametrize("entry", ["1,500", "abc", "-1", ""])
def test_a_refused_entry_stays_with_its_reason_and_holds_the_button(app, entry):
    app.text_input[0].set_value(entry)
    app.button[0].click().run()
    assert (app.session_state["saved"]["cost"], app.session_state["acts"]) == (1.0, [])
    assert app.run().text_input[0].value == entry
    assert app.error[0].value.startswith("Not saved")
    app.text_input[0].set_value("1")
    assert app.button[0].click().run().session_state["acts"] == [(1.0, None)]
    assert not app.error


def test_a_press_that_waits_for_an_upload_lapses_if_the_file_never_comes(app):
    PENDING_UPLOADS.expect(SESSION, "file")
    try:
        assert "Waiting for your file" in app.button[0].click().run().info[0].value
    finally:
        PENDING_UPLOADS.forget(SESSION, ["file"])
    assert app.run().session_state["acts"] == []


def test_an_upload_on_a_page_that_was_left_holds_no_button(app):
    PENDING_UPLOADS.expect(SESSION, "file")
    app.session_state["saved"]["page"] = "another"
    assert app.run().button[0].click().run().session_state["acts"] == [(1.0, None)]


def test_a_field_that_the_browser_builds_afresh_starts_at_the_stored_value(app):
    field = app.text_input[1].set_value("500").run().run().text_input[1].proto
    assert (field.default, field.set_value) == ("500", False)
