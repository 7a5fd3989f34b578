"""The four roles that every test needs, guessed and open to change."""

from functools import partial

import streamlit as st

from pages.ui.data.editor import Editor
from pages.ui.data.send_day import choose_send_day
from pages.ui.shell.stored import stored
from pages.ui.shell.text import code, plain
from uplift_core.data.roles import NO_ID
from uplift_core.report.outcome_words import direction_sentence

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
                st.caption(plain(direction_sentence(found.roles.outcome, lower)))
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
