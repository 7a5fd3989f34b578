"""The roles that every test needs, its arms and its send day, guessed and open to change."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.shell.fields import day_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code, plain
from uplift_core.data.roles import NO_ID
from uplift_core.data.summary import Summary
from uplift_core.outcome import Outcome
from uplift_core.reading.source import Reading
from uplift_core.report.outcome_words import direction_sentence

KEEP, DROP, MERGE = "Keep it", "Drop its rows", "Merge into "


def edit_arms(editor: Editor) -> None:
    labels = editor.found.file_arms
    if not labels:
        return
    with st.expander("Merge, drop or rename arms"):
        st.caption("Merge arms only if they got the same offer. A new name is used in the lists.")
        for label in labels:
            _edit_arm(editor, label)


def _edit_arm(editor: Editor, label: str) -> None:
    roles, labels = editor.draft.setup.roles, editor.found.file_arms
    joined, name = dict(roles.merged_arms).get(label), dict(roles.renamed_arms).get(label, "")
    fate = DROP if label in roles.dropped_arms else KEEP if joined is None else MERGE + joined
    gone = {*roles.dropped_arms, *dict(roles.merged_arms)}
    others = [other for other in labels if other == joined or other not in (label, *gone)]

    def save_fate(chosen: str) -> None:
        into = chosen.removeprefix(MERGE) if chosen.startswith(MERGE) else None
        editor.change(lambda setup: setup.with_fate_of_arm(label, into, chosen == DROP))

    def save_name(text: str) -> None:
        editor.change(lambda setup: setup.with_name_of_arm(label, " ".join(text.split())))

    shown, what, called = st.columns(3, vertical_alignment="center")
    shown.markdown(code(label))
    field = partial(stored, label_visibility="collapsed")
    with what:
        options = [KEEP, DROP, *(MERGE + other for other in others)]
        field(st.selectbox, plain(f"What to do with {label}"), fate, save_fate, options=options)
    with called:
        about = plain(f"New name for {label}")
        field(st.text_input, about, name, save_name, placeholder="New name", disabled=fate != KEEP)


NO_DAY = "The dates do not tell when the test was sent."


def choose_send_day(
    readings: Sequence[Reading],
    given: str | None,
    summary: Summary | None,
    save: Callable[[str | None], object],
) -> None:
    """`given` is a day, or a column's name."""
    columns = [reading.column for reading in readings if reading.kind == "date"]
    has_dated_feature = summary is None or not set(columns).isdisjoint(summary.features)
    if not columns or not (given or has_dated_feature):
        return
    column = given if given in columns else None
    with st.container(border=True, horizontal=True, vertical_alignment="bottom", gap="medium"):
        day_field(
            "Day of the send",
            None if column else given,
            save,
            width=180,
            help="Models learn from how long before the send each date was, so that they also "
            "hold for a later audience. Left empty, the day is worked out from the dates.",
        )
        stored(
            st.selectbox,
            "Or a column of send days",
            column,
            save,
            options=columns,
            index=None,
            placeholder="None",
            width=240,
        )
        if summary:
            st.caption(plain(summary.sent.description if summary.sent else NO_DAY), width="content")


MOST_RIVALS = 3


def main_roles(editor: Editor) -> None:
    found = editor.found
    with st.container(border=True):
        treatment, control, outcome, customer = st.columns(4)
        with treatment:
            meaning = "The column that says which offer each customer got. Each value is an arm."
            _guessed(editor, "Who got what", "treatment", found.columns, meaning)
        with control:
            meaning = "The arm that the offers are compared with: usually those who got nothing."
            _guessed(editor, "Control group", "control", list(found.arms), meaning)
            stored(
                st.checkbox,
                "It got an offer too",
                found.roles.control_is_untreated is False,
                lambda got_one: editor.set_role("control_is_untreated", not got_one),
                help="Nobody was left alone, so every gain is over this offer.",
            )
        with outcome:
            meaning = "What the offers should improve: yes or no, or an amount such as revenue."
            _guessed(editor, "Outcome", "outcome", found.columns, meaning)
            stored(
                st.checkbox,
                "Lower is better",
                bool(found.roles.lower_is_better),
                lambda lower: editor.set_role("lower_is_better", lower),
                help="For an outcome that you want less of, such as churn or returns.",
            )
            if found.roles.outcome and (lower := found.roles.lower_is_better) is not None:
                st.caption(
                    plain(direction_sentence(Outcome(found.roles.outcome, lower_is_better=lower)))
                )
        with customer:
            editor.role_widget(
                st.selectbox,
                "Customer ID",
                "id",
                options=[NO_ID, *found.columns],
                format_func=lambda name: name or "None: use row numbers",
                help="It names each customer in the list, exactly as your file spells it.",
            )
        _rivals(editor)
    save = partial(editor.set_role, "sent")
    sent = found.summary.roles.sent if found.summary else found.roles.sent
    choose_send_day(found.readings, sent, found.summary, save)


def _guessed(editor: Editor, label: str, role: str, options: list[str], meaning: str) -> None:
    # An empty box must be allowed to stay so, or leaving it picks the first option. A filled one
    # must not, or Escape clears it.
    index = None if getattr(editor.found.roles, role) is None else 0
    choices = {"options": options, "placeholder": "Choose", "index": index}
    editor.role_widget(st.selectbox, label, role, help=meaning, **choices)


def _rivals(editor: Editor) -> None:
    for doubt in editor.found.doubts:
        if guess := getattr(editor.found.roles, doubt.setting):
            others = [choice for choice in doubt.choices if choice != guess][:MOST_RIVALS]
            st.markdown(
                f":orange[:material/help:] Check the {doubt.setting}: {code(guess)} is a guess, "
                f"and it could also be {' or '.join(map(code, others))}."
            )
