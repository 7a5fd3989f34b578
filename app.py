"""The dashboard. Start it with `liftboard` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from pages.ui.shell import layout, navigation, steps
from pages.ui.shell.actions import one_draw
from pages.ui.shell.stored import save_entries
from uplift_core.server import application
from uplift_core.server.streamlit_internals import forget_fragments

ASSETS = Path(__file__).parent / "assets"


def main() -> None:
    forget_fragments()
    page = navigation.current_page()
    st.set_page_config(
        page_title=f"{page.title} · Liftboard",
        page_icon=str(ASSETS / "icon.svg"),
        layout="wide",
        initial_sidebar_state=240,
    )
    st.html(ASSETS / "style.css")
    save_entries()
    navigation.sidebar(logo=ASSETS / "logo.svg", script=ASSETS / "shell.js")
    with one_draw(page.title), layout.showing_input_errors():
        page.run()


app = st.App(
    main,
    middleware=application.middleware(),
    routes=application.routes(first_page=steps.JOURNEY[0].name),
    lifespan=application.lifespan,
    on_script_error=layout.show_error,
)
