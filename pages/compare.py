"""The Compare page: which model ranks best, and whether that is more than luck."""

import streamlit as st

from pages.ui import backtest, costs, curves, layout, rankings, refit, results

layout.header("compare")
project = layout.require_project()
run = results.require_run(project)
economics = costs.usable_costs(project, run)
if economics is None:
    st.stop()

comparison = curves.choose_offer(run)
outdated = run.study.outdated_models(economics)
views = {}
if comparison.standings:
    curves.show_answer(comparison)
    views = {
        "Curves": lambda: curves.show_curves(comparison, outdated),
        "AUUC table": lambda: curves.show_areas(comparison),
        "By percentile": lambda: rankings.show_percentiles(comparison, outdated),
        "Top of the list": lambda: rankings.show_top(comparison, outdated),
        "Scores": lambda: rankings.show_scores(comparison, outdated),
        "Forest": lambda: rankings.show_forests(run.study),
    }
else:
    st.info("None of these models ranks customers, so there are no curves. See them on Policy.")
views["Backtest"] = lambda: backtest.show_backtest(project, run, economics)

with st.container():
    refit.offer_refit(project, run.study, outdated)

tabs = st.tabs(list(views), key="view", on_change="rerun", bind="query-params")
for tab, show in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            show()

layout.next_step("segments")
