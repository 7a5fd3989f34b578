"""The Policy page: what to do, at what costs, within what budget."""

from functools import partial

import streamlit as st

from pages.ui.policy import budget, costs, policy_list, refit, targeting, verdict
from pages.ui.shell import layout, opened

layout.header("policy")
project = layout.require_project()
run = opened.require_run(project)

# One container whatever it holds, so that the form below keeps its place and the cursor.
answer = st.container()
with answer:
    economics = costs.usable_costs(project, run)
if economics is None:
    costs.show_cost_form(project, run)
    st.stop()

with answer:
    chosen = targeting.usable_targeting(project, opened.decision_for(run, economics))
    decided = opened.decided_for(run, economics, chosen)
    verdict.show_verdict(decided)
costs.show_cost_form(project, run)

with st.container():
    refit.offer_refit(project, run.study.plan, run.study.outdated_models(economics))
    if chosen:
        targeting.choose_policy(project, decided.budgeted)

views = {"All policies": partial(policy_list.show_policies, decided)}
if chosen:
    views[budget.TAB] = partial(budget.show_budget, project, decided)
    views["Break-even"] = partial(budget.show_break_even, decided)
layout.tabs(views)
layout.next_step("send")
