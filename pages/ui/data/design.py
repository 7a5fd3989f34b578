"""The roles that few tests need: how the arms were drawn, own scores, blanks and repeats."""

from functools import partial

import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.data.questions import WORDING, share_field
from pages.ui.data.roles import edit_arms
from uplift_core.data.roles import BLANK_ARM

SHARES_IN_A_ROW = 4


def more_roles(editor: Editor) -> None:
    roles = editor.found.roles
    taken = (roles.treatment, roles.outcome, roles.id)
    named = (roles.propensity, *roles.strata, *roles.scores)
    free = [name for name in editor.found.columns if name not in taken or name in named]
    edit_arms(editor)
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
        editor.change(lambda setup: setup.with_planned_share(arm, share))

    found, planned = editor.found, dict(editor.found.roles.planned_split)
    keeps_blanks = found.roles.control == BLANK_ARM or found.roles.blank_arm == "keep"
    arms = [arm for arm in found.arms if keeps_blanks or arm != BLANK_ARM]
    arms.sort(key=lambda arm: arm != found.roles.control)
    st.markdown("**Planned split.** Give it to check that nobody was lost from an arm.")
    places = st.columns(SHARES_IN_A_ROW)
    for number, arm in enumerate(dict.fromkeys([*arms, *planned])):
        with places[number % SHARES_IN_A_ROW]:
            share_field(arm, planned.get(arm), partial(save, arm), f"plan {arm}")


def _answers(editor: Editor) -> None:
    """Where an earlier answer can be changed."""
    found = editor.found
    labels = {"blank_outcome": "A blank outcome"}
    if found.roles.unreadable_outcome:
        labels["unreadable_outcome"] = "An unreadable outcome"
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
