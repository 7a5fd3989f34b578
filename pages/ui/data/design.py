"""The roles that few tests need: how the arms were drawn, own scores, blanks and repeats."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.data.questions import WORDING
from pages.ui.stored import stored
from pages.ui.text import plain
from uplift_core.data.roles import BLANK_ARM
from uplift_core.project.drafts import Setup

SHARES_IN_A_ROW = 4


def more_roles(editor: Editor) -> None:
    roles = editor.found.roles
    taken = (roles.treatment, roles.outcome, roles.id)
    named = (roles.propensity, *roles.strata, *roles.scores)
    free = [name for name in editor.found.columns if name not in taken or name in named]
    with st.expander("How the arms were assigned"):
        st.caption("Leave this alone if every customer had the same chance of each arm.")
        _chances(editor, free)
        _planned_split(editor)
    with st.expander("Blanks, repeated customers and your own scores"):
        _answers(editor)
        editor.role_widget(
            st.multiselect,
            "Your own scores or rules",
            "scores",
            options=free,
            placeholder="None",
            help="Kept out of the features. Add one as a model on the Train page to judge it.",
        )


def _chances(editor: Editor, free: list[str]) -> None:
    strata, column = st.columns(2)
    with strata:
        editor.role_widget(
            st.multiselect,
            "Groups that each had their own split (strata)",
            "strata",
            options=free,
            placeholder="None",
            help="For example, if 50% of one region got the offer and 90% of another.",
        )
    with column:
        editor.role_widget(
            st.selectbox,
            "Or a column with each customer's chance",
            "propensity",
            options=free,
            index=None,
            placeholder="None",
            help="The propensity, from 0 to 1: the chance of their own arm, or of any offer.",
        )


def _planned_split(editor: Editor) -> None:
    def save(arm: str, share: float | None) -> None:
        def changed(setup: Setup) -> Setup:
            shares = dict(setup.roles.planned_split) | {arm: share}
            planned = tuple((name, part) for name, part in shares.items() if part)
            return replace(setup, roles=replace(setup.roles, planned_split=planned))

        editor.change(changed)

    planned = dict(editor.found.roles.planned_split)
    arms = [arm.name for arm in editor.found.summary.arms] if editor.found.summary else None
    st.markdown("**Planned split, in percent.** Give every arm's, to check that nobody was lost.")
    places = st.columns(SHARES_IN_A_ROW)
    for number, arm in enumerate(arms or dict.fromkeys([*editor.found.arms, *planned])):
        with places[number % SHARES_IN_A_ROW]:
            options = {"value": None, "min_value": 0.0, "step": 5.0, "format": "%g"}
            share = planned.get(arm)
            stored(st.number_input, plain(arm), share, partial(save, arm), f"plan {arm}", **options)


def _answers(editor: Editor) -> None:
    """Where an earlier answer can be changed."""
    found = editor.found
    labels = {"blank_outcome": "A blank outcome"}
    if found.roles.id:
        labels["repeats"] = "A customer on several rows"
    if BLANK_ARM in found.arms:
        labels["blank_arm"] = "Rows without an arm"
    places = iter(st.columns(len(labels) + bool(found.roles.success)))
    unset = {"index": None, "placeholder": "Automatic"}
    for role, label in labels.items():
        with next(places):
            wording = WORDING[role]
            editor.role_widget(
                st.selectbox, label, role, options=list(wording), format_func=wording.get, **unset
            )
    if found.roles.success:
        levels = next((r.levels for r in found.readings if r.column == found.roles.outcome), ())
        with next(places):
            options = list(dict.fromkeys([*levels, found.roles.success]))
            editor.role_widget(st.selectbox, "Counts as a yes", "success", options=options)
