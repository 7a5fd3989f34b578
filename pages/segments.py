"""The Segments page: who responds, and who is put off."""

from functools import partial

from pages.ui.policy import costs
from pages.ui.segments import features, rules
from pages.ui.segments import rules as sql
from pages.ui.shell import layout, opened
from uplift_core.store.audience_answers import send_day_of_test

layout.header("segments")
project = layout.require_project()
run = opened.require_run(project)
economics = costs.usable_costs(project, run)
if economics is None:
    layout.missing_step("Correct the costs first.", "policy")

decision = opened.decision_for(run, economics)
sent = send_day_of_test(project, run)
found = rules.segments_for(run, decision).counted_from(sent)
rules.show_findings(found, run.study.eval_rows, sent)

layout.tabs(
    {
        "Rules": partial(rules.show_rules, found, decision),
        "What drives uplift": partial(features.show_importance, run),
        "Uplift by feature": partial(features.show_profile, run, found, sent),
        "SQL": partial(sql.show_sql, found),
    }
)
layout.next_step("policy")
