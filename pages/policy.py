"""The Policy page: what to do, at what costs, within what budget."""

import streamlit as st

from pages.ui import budget, costs, layout, policy_list, refit, results, targeting, verdict

layout.header("policy")
project = layout.require_project()
run = results.require_run(project)

# One container whatever it holds, so that the form below keeps its place and the cursor.
answer = st.container()
with answer:
    economics = costs.usable_costs(project, run)
if economics is None:
    costs.show_cost_form(project, run)
    st.stop()

decision = results.decision_for(run, economics)
with answer:
    verdict.show_verdict(decision)
    verdict.show_key_figures(decision, decision.advised, decision.table[decision.advised.name])
    chosen = targeting.usable_targeting(project, decision)
    if chosen is not None:
        budgeted = budget.budgeted_for(run, decision, chosen)
        budget.note_departure(budgeted)
costs.show_cost_form(project, run)

with st.container():
    refit.offer_refit(project, run.study, run.study.outdated_models(economics))
    if chosen is not None:
        targeting.choose_policy(project, decision, chosen)

policies, limits, break_even = st.tabs(
    ["All policies", "Budget", "Break-even"], key="view", on_change="rerun", bind="query-params"
)
if policies.open:
    with policies:
        policy_list.show_policies(decision)
elif chosen is None:
    st.info("Settle the warning beneath the verdict first.", icon=":material/info:")
elif limits.open:
    with limits:
        targeting.show_limit_form(project, run.study.judged.offers, chosen)
        budget.show_budget(budgeted)
else:
    with break_even:
        budget.show_break_even(budgeted)

layout.next_step("send")
