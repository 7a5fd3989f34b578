"""Every policy side by side."""

import streamlit as st

from pages.ui.shell.display import show_chart, show_report_table, show_terms
from pages.ui.shell.text import plain
from uplift_core.report import formats
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.policy_table import ERUPT, GAIN
from uplift_core.report.verdict import runner_up
from uplift_core.workflow.decide import Decided


def show_policies(decided: Decided) -> None:
    budgeted, decision, dr_scores = decided.budgeted, decided.decision, decided.decision.dr_scores
    has_limits, gain = budgeted.limits.are_set, dr_scores.economics.gain_word
    st.markdown(
        f"What each policy would earn on {formats.count(dr_scores.audience_size)} customers"
        f"{' **with no limits**' if has_limits else ''}, "
        "judged on customers that its model never saw. The verdict rests on "
        f"{plain(decision.lead.title)}, named before any result was seen: whichever policy "
        "comes top here is partly lucky."
    )
    if second := runner_up(budgeted.limited):
        st.markdown(plain(second))
    show_chart(decided.profit_chart(), f"Extra {gain} of each policy")
    outcome = plain(dr_scores.study.eval_rows.outcome.name)
    show_terms(
        {
            ERUPT: f"The average of “{outcome}” to expect if all customers followed the policy. "
            "It allows for chance differences between the arms, so it can differ a little from "
            f"the Experiment page. {plain(OutcomeWords.of(dr_scores.study.eval_rows).direction)}",
            GAIN: f"Its {gain} less that of the best thing to do for everyone alike: "
            f"{plain(decision.best_single.title)}.",
            "Ranges": "95% intervals. Where a row is one of several models or offers, its range "
            "is widened to allow for picking the best.",
        }
    )
    show_report_table(decided.policies)
