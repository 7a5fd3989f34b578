"""What to do, and the key figures of doing it."""

import streamlit as st

from pages.ui import layout
from pages.ui.estimates import show_figures
from uplift_core.economics import Economics
from uplift_core.report.key_figures import verdict_figures
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.verdict import explanation, headline
from uplift_core.study.decision import Decision


def show_verdict(decision: Decision) -> None:
    with layout.answer(headline(decision), explanation(decision)):
        warn_without_costs(decision, "Enter yours below")
    show_figures(verdict_figures(decision))


def warn_without_costs(decision: Decision, remedy: str = "Enter yours on the Policy page") -> None:
    if decision.accounts.economics.per_customer == Economics():
        unit = OutcomeWords.of(decision.accounts.study.judged).unit
        st.warning(
            f"No costs have been entered yet, so each {unit} counts as worth 1 and every offer as "
            f"free. {remedy}: the advice may change.",
            icon=":material/edit:",
        )
