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

outdated = run.study.outdated_models(economics)
with header:
    compared = curves.choose_offer(run, outdated)
views = {}
if compared.comparison.standings:
    curves.show_answer(compared)
    views = {
        "Curves": partial(curves.show_curves, compared),
        "AUUC table": partial(curves.show_areas, compared),
        "By percentile": partial(rankings.show_percentiles, compared),
        "Top of the list": partial(rankings.show_top, compared),
        "Scores": partial(rankings.show_scores, compared),
        "Forest": partial(rankings.show_forests, compared),
    }
else:
    st.info("None of these models ranks customers, so there are no curves. See them on Policy.")
views["Backtest"] = partial(backtest.show_backtest, project, run, economics)

with st.container():
    refit.offer_refit(project, run.study.plan, outdated)

layout.tabs(views)
layout.next_step("segments")
