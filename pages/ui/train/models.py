"""Which models to train and how. All of it is drawn from the catalogue."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.shell.actions import action_button
from pages.ui.shell.fields import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.data.summary import Summary
from uplift_core.models.catalogue import CATALOGUE, COLUMN, ModelSpec, Setting, Value
from uplift_core.store.choices import change_plan, read_plan
from uplift_core.store.project import Project
from uplift_core.study.plan import FOLDS, HOLDOUT_FROM_ROWS, Plan
from uplift_core.workflow.train_form import add_model, change_setting


def setting_widget(
    spec: ModelSpec,
    setting: Setting,
    columns: list[str],
    save: Callable[[Value | None], None],
    about: str,
) -> None:
    """`about` tells it apart from other fields with its label."""
    value = spec.settings.get(setting.name, setting.default)
    key = f"{setting.name} of {spec.name}"
    shared = (plain(f"{setting.label}, {about}" if about else setting.label), value, save, key)
    if setting in COLUMN:
        stored(st.selectbox, *shared, options=list(dict.fromkeys([*columns, value])))
    elif setting.choices:
        stored(st.selectbox, *shared, options=setting.choices, format_func=_in_words)
    elif setting.type is bool:
        stored(st.checkbox, *shared)
    else:
        assert not isinstance(value, str)
        number_field(
            setting.label,
            value,
            save,
            key,
            whole=setting.type is int,
            optional=True,
            about=about,
            placeholder="Automatic",
        )


def _in_words(choice: str) -> str:
    return choice.replace("_", " ")


SPLITS = {
    "auto": f"Automatic: folds below {HOLDOUT_FROM_ROWS:,} rows",
    "folds": f"{FOLDS} folds: every customer is judged",
    "holdout": "One hold-out: faster, with wider intervals",
}
LONGEST_NAME = 40
LARGEST_SEED = 2**31 - 1


def choose(project: Project, summary: Summary) -> None:
    section = st.expander("Models and settings", key="models", on_change="rerun")
    if not section.open:
        return
    plan = read_plan(project)
    listed = {k: ModelSpec(k, k) for k, entry in CATALOGUE.items() if entry.settings != COLUMN}
    # The user's own are in order of name, so that ticking one does not move it.
    listed |= {s.name: s for s in sorted((*plan.set_aside, *plan.models), key=lambda s: s.name)}
    with section:
        st.caption(f"The verdict rests on {plain(plan.lead.title)}, even if another scores higher.")
        with st.container(gap="xsmall"):
            for spec in listed.values():
                if summary.is_yes_no or not spec.entry.needs_yes_no or spec in plan.models:
                    _model_row(project, summary, plan, spec)
        _add_model(project, summary)
        _evaluation(project, plan)


def _columns(summary: Summary) -> list[str]:
    return [*summary.roles.scores, *summary.features]


def _model_row(project: Project, summary: Summary, plan: Plan, spec: ModelSpec) -> None:
    def tick(wanted: bool) -> None:
        # Unchecked, so that a setting which no longer suits the data can be reached and put right.
        change_plan(
            project, lambda old: old.adding(spec) if wanted else old.setting_aside(spec.name)
        )

    entry, title, is_planned = spec.entry, plain(spec.title), spec in plan.models
    box, about = st.columns([1, 3], gap="xxsmall")
    with box:
        stored(st.checkbox, title, is_planned, tick, f"model {spec.name}")
    with about.container(gap=None):
        st.caption(entry.when if spec.name == spec.kind else f"{entry.title}. {entry.when}")
        if is_planned and entry.settings:
            with st.expander(f"Settings of {title}", key=f"settings {spec.name}", type="compact"):
                _settings(project, summary, plan, spec)
        elif not is_planned and spec.name != spec.kind:
            forget = partial(change_plan, project, lambda old: old.without(spec.name))
            action_button(f"Remove {title}", forget, type="tertiary", icon=":material/delete:")


def _settings(project: Project, summary: Summary, plan: Plan, spec: ModelSpec) -> None:
    for setting in spec.entry.settings:
        shares_label = (
            setting in COLUMN or sum(setting in s.entry.settings for s in plan.models) > 1
        )
        about = spec.title if shares_label else ""
        save = partial(change_setting, project, summary, spec, setting.name)
        setting_widget(spec, setting, _columns(summary), save, about)


def _add_model(project: Project, summary: Summary) -> None:
    st.markdown("**Add a model with other settings, or your own score or rule**")
    kinds = [kind for kind, entry in CATALOGUE.items() if entry.settings]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = st.selectbox("Model", kinds, format_func=lambda kind: CATALOGUE[kind].title)
        name = st.text_input("Its name", max_chars=LONGEST_NAME, placeholder="Such as Deep forest")
        settings: dict[str, Value] = {}
        if CATALOGUE[kind].settings == COLUMN:
            meaning = "To keep it out of the other models, mark it as your own on the Data page."
            settings["column"] = st.selectbox("Column", _columns(summary), help=meaning)
    st.caption(CATALOGUE[kind].when)
    name = name.strip() or str(settings.get("column", ""))
    action_button(
        "Add",
        lambda: add_model(project, summary, ModelSpec(name, kind, settings)),
        icon=":material/add:",
    )


def _evaluation(project: Project, plan: Plan) -> None:
    def save(**changes: Any) -> None:
        change_plan(project, lambda old: replace(old, **changes))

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
        number_field(
            "Seed",
            plan.seed,
            lambda chosen: save(seed=chosen),
            whole=True,
            min_value=0,
            max_value=max(LARGEST_SEED, plan.seed),
            help="The same seed gives the same results. Trying seeds for a better one picks luck.",
        )
