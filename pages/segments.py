"""The Segments page: who responds, and who is put off."""

from functools import partial

from pages.ui.policy import costs
from pages.ui.segments import features, rules
from pages.ui.shell import layout, opened

layout.header("segments")
project = layout.require_project()
run = opened.require_run(project)
economics = costs.usable_costs(project, run)
if economics is None:
    layout.missing_step("Correct the costs first.", "policy")

segmented = rules.segmented_for(project, opened.decided_for(run, economics))
rules.show_findings(segmented)

layout.tabs(
    {
        "Rules": partial(rules.show_rules, segmented),
        "What drives uplift": partial(features.show_importance, segmented),
        "Uplift by feature": partial(features.show_profile, segmented),
        "SQL": partial(rules.show_sql, segmented),
    }
)
layout.next_step("policy")
