"""Every policy side by side."""

import streamlit as st

from pages.ui.display import show_chart
from pages.ui.estimates import show_estimate_table, show_terms
from pages.ui.text import plain
from uplift_core.report import formats
from uplift_core.report.policy_figures import profit_chart
from uplift_core.report.policy_table import ERUPT, ESTIMATES, GAIN, policy_numbers, policy_table
from uplift_core.study.decision import Decision


def show_policies(decision: Decision) -> None:
    accounts = decision.accounts
    st.markdown(
        f"What each policy would earn on {formats.count(accounts.audience_size)} customers, "
        "judged on customers that its model never saw. The verdict rests on "
        f"{plain(decision.lead.title)}, named before any result was seen: whichever policy "
        "comes top here is partly lucky."
    )
    show_chart(profit_chart(decision), "Extra profit of each policy")
    outcome = plain(accounts.study.judged.outcome_name)
    show_terms(
        {
            ERUPT: f"The average of “{outcome}” to expect if all customers followed the policy. "
            "It allows for chance differences between the arms, so it can differ a little from "
            "the Experiment page.",
            GAIN: "Its profit less that of the best thing to do for everyone alike: "
            f"{plain(decision.best_single.title)}.",
            "Ranges": "95% intervals. Where a row is one of several models or offers, its range "
            "is widened to allow for picking the best.",
        }
    )
    text = policy_table(decision, between_offers="\n")
    show_estimate_table(
        text, ESTIMATES, "Policies", policy_numbers(decision), first_is_advised=True
    )
