"""What the chosen policy earns within its limits, and where its money goes."""

import streamlit as st

from pages.ui.display import show_chart
from pages.ui.estimates import show_estimate_table, show_figures, show_terms
from pages.ui.targeting import show_limit_form
from pages.ui.text import plain
from uplift_core.project.runs import Run
from uplift_core.project.store import Project
from uplift_core.report import formats, offer_table
from uplift_core.report.budget_risk import budget_risk
from uplift_core.report.key_figures import budget_figures
from uplift_core.report.policy_figures import spend_chart
from uplift_core.report.policy_table import who_gets_what
from uplift_core.study.budgeting import Budgeted
from uplift_core.study.decision import Decision
from uplift_core.study.targeting import Targeting

TAB = "Budget"


def budgeted_for(run: Run, decision: Decision, targeting: Targeting) -> Budgeted:
    return _budgeted(run.id, repr((decision.accounts.economics, targeting)), decision, targeting)


def note_departure(budgeted: Budgeted) -> None:
    """Beneath the verdict, where the list will not be the one that it describes."""
    decision, policy, result = budgeted.decision, budgeted.policy, budgeted.result
    is_overruled = policy.name != decision.advised.name
    if not (is_overruled or budgeted.has_limits):
        return
    accounts = decision.accounts
    profit = result.profit.times(accounts.audience_size)
    lead_in = "You have overruled the verdict. " if is_overruled else ""
    limits = " within your limits" if budgeted.has_limits else ""
    st.info(
        plain(
            f"{lead_in}Your list will follow “{policy.title}”{limits}, which earns "
            f"{formats.money_estimate(profit, accounts.economics.currency)}."
        ),
        icon=":material/tune:",
    )


def show_budget(project: Project, budgeted: Budgeted) -> None:
    decision, policy, result = budgeted.decision, budgeted.policy, budgeted.result
    show_limit_form(project, decision.accounts.study.judged.offers, budgeted.targeting)
    limits = "within your limits" if budgeted.has_limits else "with no limits"
    st.markdown(f"**{plain(policy.title)}, {limits}.** {plain(who_gets_what(result))}.")
    if budgeted.has_limits or policy.name != decision.advised.name:
        show_figures(budget_figures(budgeted))
    if budgeted.targeting.budget is not None:
        st.markdown(plain(budget_risk(budgeted)))
    figure = spend_chart(budgeted)
    if figure is None:
        st.caption("This policy pays for no offers, so there is no profit to chart against spend.")
        return
    show_chart(figure, "Profit against spend")
    st.caption(
        "Customers are added in order of predicted return, and the band is the 95% interval. "
        "A model's curve ends at the best spend, past which the next customer is not expected to "
        "pay; a higher point on the way is partly luck. The curve leaves out caps on contacts."
    )


def show_break_even(budgeted: Budgeted) -> None:
    accounts, policy, offers = budgeted.decision.accounts, budgeted.policy, budgeted.offers
    st.markdown(
        "How dear a contact can get before an offer stops paying, and where the discounts go "
        f"under “{plain(policy.title)}”. Below zero, an offer loses money even if sending is free."
    )
    test = accounts.study.judged
    without = "without the offer" if test.control_is_untreated else "on the reference offer too"
    show_terms(
        {
            "Break-even": "The cost per contact at which the offer earns nothing. For those "
            "chosen, the list is held as it is and the fixed cost is left out.",
            "Paid needlessly": f"Discounts to customers who would have done the same {without}. "
            "No test can see both sides of one customer, so this is the most that it can be.",
        }
    )
    text = offer_table.offer_table(accounts, offers)
    numbers = offer_table.offer_numbers(accounts, offers)
    show_estimate_table(
        text, [offer_table.COST, *offer_table.ESTIMATES], "Break-even and discounts", numbers
    )


@st.cache_resource(max_entries=3, show_spinner=False)
def _budgeted(run_id: str, settings: str, _decision: Decision, _targeting: Targeting) -> Budgeted:
    return Budgeted(_decision, _targeting)
