import pytest
from streamlit.testing.v1 import AppTest


def form():
    import streamlit as st

    from pages.ui.shell.stored import save_entries, stored

    project = st.session_state.setdefault("project", {"cost": 1.0, "most": 10.0})
    save_entries()
    save = lambda cost: project.update(cost=cost)  # noqa: E731
    stored(st.number_input, "Cost", project["cost"], save, value=None, max_value=project["most"])


@pytest.fixture
def app():
    return AppTest.from_function(form, default_timeout=60).run()


def test_an_entry_whose_callback_never_ran_is_still_saved(app):
    app.session_state["stored fields"]["stored Cost"].settled = 0.5
    app.session_state["project"]["cost"] = 0.5
    assert app.run().session_state["project"]["cost"] == 1.0


def test_a_value_that_the_browser_has_is_not_sent_again(app):
    assert app.number_input[0].proto.set_value
    app.number_input[0].set_value(2.0).run()
    assert app.session_state["project"]["cost"] == 2.0
    assert not app.number_input[0].proto.set_value


@pytest.mark.parametrize("change", [{"cost": 3.0}, {"most": 20.0}])
def test_a_change_from_elsewhere_is_shown_and_never_saved_over(app, change):
    app.number_input[0].set_value(2.0).run()
    app.session_state["project"].update(change)
    expected = dict(app.session_state["project"])
    assert app.run().run().number_input[0].value == expected["cost"]
    assert app.session_state["project"] == expected


def chooser():
    import streamlit as st

    from pages.ui.shell.stored import save_entries, stored

    project = st.session_state.setdefault("project", {"policy": "a", "title": "Best: A"})
    if "sent by the browser" in st.session_state:
        st.session_state["stored Policy"] = st.session_state.pop("sent by the browser")
    save_entries()
    titles = {"a": project["title"], "b": "B"}
    save = lambda name: project.update(policy=name)  # noqa: E731
    stored(
        st.selectbox, "Policy", project["policy"], save, options=["a", "b"], format_func=titles.get
    )


def test_a_choice_whose_label_changes_is_sent_again_and_its_old_label_is_not_saved():
    app = AppTest.from_function(chooser, default_timeout=60).run().run()
    app.session_state["project"]["title"] = "Best: B"
    assert app.run().selectbox[0].proto.raw_value == "Best: B"
    app.session_state["sent by the browser"] = "Best: A"
    assert app.run().session_state["project"]["policy"] == "a"
    assert app.selectbox[0].value == "a"
