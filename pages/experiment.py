"""What the test showed, and whether it can be trusted."""

from pages.ui.experiment import planner, rebalancing, result, trust
from pages.ui.shell import layout
from pages.ui.shell.opened import require_data
from uplift_core.store.dataset import read_dataset

layout.header("experiment")
project = layout.require_project()
data = require_data(project)
dataset = read_dataset(data)
summary = dataset.summary

result.ab_result(summary, dataset.whole.rows if dataset.whole else None)
trust.checks(project, summary)
trust.balance(summary)
trust.overlap(summary)
if summary.features:
    rebalancing.choose(project, data, summary)
planner.next_test(project, data, summary)
if not summary.stops:
    layout.next_step("train")
