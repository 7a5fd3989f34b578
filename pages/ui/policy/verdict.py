"""What to do, and the key figures of doing it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.ui.shell import layout
from pages.ui.shell.display import show_figures
from pages.ui.shell.text import plain
from uplift_core.report.key_figures import limited_figures
from uplift_core.report.verdict import departure, doubts, explanation, headline, without_costs
from uplift_core.store.runs import Run
from uplift_core.workflow.decide import Budgeted, Decided, Decision

ON_POLICY = "Enter yours on the Policy page"


def verdict_card(run: Run, budgeted: Budgeted, remedy: str = ON_POLICY) -> DeltaGenerator:
    """With whatever undermines it. Returns the card, for what else belongs there."""
    card = layout.answer(headline(budgeted), explanation(budgeted))
    with card:
        warn_without_costs(budgeted.decision, remedy)
        for doubt in doubts(budgeted, run.dataset.summary):
            st.warning(plain(doubt), icon=":material/warning:")
    return card


def show_verdict(decided: Decided) -> None:
    budgeted = decided.budgeted
    verdict_card(decided.run, budgeted, "Enter yours below")
    show_figures(limited_figures(budgeted.limited.advised))
    if overruled := departure(budgeted):
        st.info(plain(overruled), icon=":material/tune:")


def warn_without_costs(decision: Decision, remedy: str = ON_POLICY) -> None:
    if warning := without_costs(decision.dr_scores):
        st.warning(f"{warning} {remedy}: the advice may change.", icon=":material/edit:")
