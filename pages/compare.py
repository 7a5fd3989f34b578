"""The Compare page: which model ranks best, and whether that is more than luck."""

from functools import partial

import streamlit as st

from pages.ui.compare import curves, rankings
from pages.ui.policy import backtest, costs, refit
from pages.ui.shell import layout, opened

header = layout.header("compare")
project = layout.require_project()
run = opened.require_run(project)
economics = costs.usable_costs(project, run)
if economics is None:
    st.stop()

with header:
    comparison = curves.choose_offer(run)
outdated = run.study.outdated_models(economics)
views = {}
if comparison.standings:
    curves.show_answer(comparison)
    views = {
        "Curves": partial(curves.show_curves, comparison, outdated),
        "AUUC table": partial(curves.show_areas, comparison),
        "By percentile": partial(rankings.show_percentiles, comparison, outdated),
        "Top of the list": partial(rankings.show_top, comparison, outdated),
        "Scores": partial(rankings.show_scores, comparison, outdated),
        "Forest": partial(rankings.show_forests, run.study),
    }
else:
    st.info("None of these models ranks customers, so there are no curves. See them on Policy.")
views["Backtest"] = partial(backtest.show_backtest, project, run, economics)

with st.container():
    refit.offer_refit(project, run.study, outdated)

layout.tabs(views)
layout.next_step("segments")
