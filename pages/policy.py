"""The Policy page: what to do, at what costs, within what budget."""

from functools import partial

import streamlit as st

from pages.ui.policy import budget, costs, policy_list, refit, targeting, verdict
from pages.ui.shell import layout, opened
from uplift_core.study.targeting import Targeting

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

decision = opened.decision_for(run, economics)
with answer:
    chosen = targeting.usable_targeting(project, decision)
    budgeted = verdict.budgeted_for(run, decision, chosen or Targeting())
    verdict.show_verdict(run, budgeted)
costs.show_cost_form(project, run)

with st.container():
    refit.offer_refit(project, run.study, run.study.outdated_models(economics))
    if chosen:
        targeting.choose_policy(project, budgeted)

views = {"All policies": partial(policy_list.show_policies, budgeted)}
if chosen:
    views[budget.TAB] = partial(budget.show_budget, project, budgeted)
    views["Break-even"] = partial(budget.show_break_even, budgeted)
layout.tabs(views)
layout.next_step("send")
