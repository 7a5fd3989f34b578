"""The Segments page: who responds, and who is put off."""

import streamlit as st

from pages.ui import costs, layout, results, segment_features, segment_rules

layout.header("segments")
project = layout.require_project()
run = results.require_run(project)
economics = costs.usable_costs(project, run)
if economics is None:
    layout.missing_step("Correct the costs first.", "policy")

decision = results.decision_for(run, economics)
found = segment_rules.segments_for(run, decision)
segment_rules.show_findings(found, run.study.judged)

rules, drivers, profile, export = st.tabs(
    ["Rules", "What drives uplift", "Uplift by feature", "SQL"],
    key="segments",
    on_change="rerun",
    bind="query-params",
)
if rules.open:
    with rules:
        segment_rules.show_rules(found, decision)
elif drivers.open:
    with drivers:
        segment_features.show_importance(run)
elif profile.open:
    with profile:
        segment_features.show_profile(run, found)
else:
    with export:
        segment_rules.show_sql(found)

layout.next_step("policy")
