"""Which models to train and how. All of it is drawn from the catalogue."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui import layout
from pages.ui.stored import stored
from pages.ui.text import plain
from pages.ui.train.settings import setting_widget
from uplift_core.data.summary import Summary
from uplift_core.models.catalogue import CATALOGUE, COLUMN, ModelSpec, Value
from uplift_core.project.choices import PLAN, read_plan
from uplift_core.project.store import Project
from uplift_core.study.plan import FOLDS, HOLDOUT_FROM_ROWS, Plan

SPLITS = {
    "auto": f"Automatic: folds below {HOLDOUT_FROM_ROWS:,} rows",
    "folds": f"{FOLDS} folds: every customer is judged",
    "holdout": "One hold-out: faster, with wider intervals",
}
ROW_HEIGHT = 46
LONGEST_NAME = 40
LARGEST_SEED = 2**31 - 1


def choose(project: Project, summary: Summary) -> None:
    section = st.expander("Models and settings", key="models", on_change="rerun")
    if not section.open:
        return
    plan = read_plan(project)
    columns = [*summary.roles.scores, *summary.features]
    planned = {spec.name: spec for spec in plan.models}
    listed = {k: ModelSpec(k, k) for k, entry in CATALOGUE.items() if entry.settings != COLUMN}
    with section:
        st.caption(f"The verdict rests on {plain(plan.lead.title)}, even if another scores higher.")
        with st.container(gap=None):
            for name, spec in (listed | planned).items():
                fits = summary.is_yes_no or not spec.entry.needs_yes_no
                if fits or name in planned:
                    _model_row(project, spec, name in planned, columns)
        _add_model(project, columns)
        _evaluation(project, plan)


def _change(project: Project, change: Callable[[Plan], Plan]) -> None:
    project.update(PLAN, Plan(), change)


def _model_row(project: Project, spec: ModelSpec, is_planned: bool, columns: list[str]) -> None:
    def tick(wanted: bool) -> None:
        _change(project, lambda plan: plan.adding(spec) if wanted else plan.without(spec.name))

    def set_value(setting: str, value: Value | None) -> None:
        _change(project, lambda plan: plan.with_setting(spec.name, setting, value))

    entry = spec.entry
    row = st.container(height=ROW_HEIGHT, border=False, vertical_alignment="center")
    box, when, settings = row.columns([3, 8, 2], vertical_alignment="center")
    with box:
        stored(st.checkbox, plain(spec.title), is_planned, tick, f"model {spec.name}")
    when.caption(entry.when if spec.name == spec.kind else f"{entry.title}. {entry.when}")
    if is_planned and entry.settings:
        with settings.popover("Settings", key=f"settings of {spec.name}", type="tertiary"):
            for setting in entry.settings:
                setting_widget(spec, setting, columns, partial(set_value, setting.name))


def _add_model(project: Project, columns: list[str]) -> None:
    st.markdown("**Add a model with other settings, or your own score or rule**")
    kinds = [kind for kind, entry in CATALOGUE.items() if entry.settings]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox("Model", kinds, format_func=lambda kind: CATALOGUE[kind].title)
        name = st.text_input("Its name", max_chars=LONGEST_NAME, placeholder="Such as Deep forest")
        settings: dict[str, Value] = {}
        if CATALOGUE[kind].settings == COLUMN:
            meaning = "To keep it out of the other models, mark it as your own on the Data page."
            settings["column"] = st.selectbox("Column", columns, help=meaning)
        is_added = st.button("Add", icon=":material/add:")
    st.caption(CATALOGUE[kind].when)
    if is_added:
        with layout.showing_input_errors():
            spec = ModelSpec(name.strip() or str(settings.get("column", "")), kind, settings)
            _change(project, lambda plan: plan.adding(spec))
            st.rerun()


def _evaluation(project: Project, plan: Plan) -> None:
    def save(**changes: Any) -> None:
        _change(project, lambda old: replace(old, **changes))

    split, seed = st.columns(2)
    with split:
        stored(
            st.selectbox,
            "How models are judged",
            plan.split,
            lambda chosen: save(split=chosen),
            options=list(SPLITS),
            format_func=SPLITS.get,
            help="With folds, each fifth of the customers is scored by models trained on the rest.",
        )
    with seed:
        stored(
            st.number_input,
            "Seed",
            plan.seed,
            lambda chosen: save(seed=chosen),
            min_value=0,
            max_value=max(LARGEST_SEED, plan.seed),
            help="The same seed gives the same results. Trying seeds for a better one picks luck.",
        )
