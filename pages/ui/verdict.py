"""The top of the Policy page: what to do, and the key figures of doing it."""

import streamlit as st

from pages.ui.estimates import show_estimate
from pages.ui.text import plain
from uplift_core.economics import Economics
from uplift_core.report import formats
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.verdict import explanation, headline
from uplift_core.study.budgeting import extra_outcome
from uplift_core.study.decision import Decision, PolicyResult
from uplift_core.study.policies import Policy


def show_verdict(decision: Decision) -> None:
    with st.container(border=True, gap="xsmall"):
        st.subheader(plain(headline(decision)), anchor=False)
        st.markdown(plain(explanation(decision)))
        if decision.accounts.economics.per_customer == Economics():
            unit = OutcomeWords.of(decision.accounts.study.judged).unit
            st.warning(
                f"No costs have been entered yet, so this counts each {unit} as worth 1 and "
                "every offer as free. Enter yours below: the advice may change.",
                icon=":material/edit:",
            )


def show_key_figures(decision: Decision, policy: Policy, result: PolicyResult) -> None:
    """Totals for the audience."""
    accounts = decision.accounts
    size, currency = accounts.audience_size, accounts.economics.currency
    words = OutcomeWords.of(accounts.study.judged)
    over = f"over {plain(words.reference)}, with its 95% interval"
    share = sum(list(result.shares.values())[1:])
    of_all = f"Out of {formats.count(size)}"
    profit, spend, extra, contacted = st.columns(4)
    with profit:
        written = formats.money_estimate(result.profit.times(size), currency)
        show_estimate("Extra profit", written, f"After all costs, {over}.")
    with spend:
        written = formats.money_estimate(result.spend.times(size), currency)
        show_estimate("Spend", written, f"Contacts, discounts and the fixed cost, {over}.")
    with extra:
        written = formats.number_estimate(extra_outcome(decision, policy).times(size))
        show_estimate(words.extra, written, f"Caused by the offers, {over}.")
    with contacted:
        show_estimate("Customers given an offer", f"{formats.count(share * size)} ({of_all})")
