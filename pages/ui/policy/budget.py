"""What the chosen policy earns within its limits, and where its money goes."""

import streamlit as st

from pages.ui.policy.targeting import show_limit_form
from pages.ui.shell.display import show_chart, show_figures, show_report_table, show_terms
from pages.ui.shell.text import plain
from uplift_core.report.campaign_text import budget_risk
from uplift_core.report.key_figures import limited_figures
from uplift_core.report.policy_table import who_gets_what
from uplift_core.store.project import Project
from uplift_core.workflow.decide import Decided

TAB = "Budget"


def show_budget(project: Project, decided: Decided) -> None:
    budgeted, dr_scores = decided.budgeted, decided.decision.dr_scores
    result, budget = budgeted.result, budgeted.targeting.budget
    show_limit_form(project, dr_scores.study.eval_rows.offers, budgeted.targeting)
    limits = "within your limits" if budgeted.limits.are_set else "with no limits"
    given = f" {plain(who_gets_what(result.shares))}." if result.contacted else ""
    st.markdown(f"**{plain(result.policy.title)}, {limits}.**{given}")
    # The verdict's own cards are out of sight from here, and these change as a limit is typed.
    if budgeted.limits.are_set or budgeted.is_overruled:
        show_figures(limited_figures(result))
    if budget is not None:
        st.markdown(plain(budget_risk(result.spend, budget, decided.economics.currency)))
    figure = decided.spend_chart()
    if figure is None:
        st.caption("This policy pays for no offers, so there is nothing to chart against spend.")
        return
    show_chart(figure, f"{decided.economics.gain_word.capitalize()} against spend")
    st.caption(
        "Customers are added in order of predicted return, and the band is the 95% interval. "
        "A model's curve ends at the best spend, past which the next customer is not expected to "
        "pay; a higher point on the way is partly luck. The curve leaves out caps on contacts."
    )


def show_break_even(decided: Decided) -> None:
    policy, test = decided.budgeted.policy, decided.run.study.eval_rows
    st.markdown(
        "How dear a contact can get before an offer stops paying, and where the discounts go "
        f"under “{plain(policy.title)}”. Below zero, an offer loses money even if sending is free."
    )
    without = "without the offer" if test.control_is_untreated else "on the reference offer too"
    show_terms(
        {
            "Break-even": "The cost per contact at which the offer earns nothing. For those "
            "chosen, the list is held as it is and the fixed cost is left out.",
            "Paid needlessly": f"Discounts to customers who would have done the same {without}. "
            "No test can see both sides of one customer, so this is the most that it can be.",
        }
    )
    show_report_table(decided.break_even)
