"""A closer look at the models' rankings: by percentile, by score, at the top, and the forest."""

import streamlit as st

from pages.ui.shell.display import download_table, show_chart, show_estimate_table, show_table
from pages.ui.shell.text import plain
from uplift_core.metrics.percentiles import score_histogram, uplift_by_percentile
from uplift_core.report import comparison as percentile_table
from uplift_core.report import comparison_figures, formats
from uplift_core.report.comparison import download_of, model_label, tree_sizes
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.report.tables import as_numbers, as_text
from uplift_core.study.comparison import Comparison
from uplift_core.study.study import Study

HISTOGRAM = {"score_from": "Score from", "score_to": "Score to", "rows": "Customers"}
CALIBRATION = {
    "predicted": "Predicted",
    "uplift": "Observed",
    "uplift_low": "Low (95%)",
    "uplift_high": "High (95%)",
}


def show_percentiles(comparison: Comparison, outdated: list[str]) -> None:
    test = comparison.study.eval_rows
    with st.container(horizontal=True, gap="medium"):
        model = _choose_model(comparison, outdated, "Model")
        groups = st.segmented_control("Groups", (5, 10, 20), default=10, required=True)
    bins = uplift_by_percentile(comparison.rankings[model], groups)
    rows = percentile_table.percentile_rows(test, bins)
    name, numbers = download_of(comparison, "Uplift by percentile", as_numbers(rows), model)
    show_chart(comparison_figures.percentile_chart(comparison, model, bins), name)
    st.caption(
        "What the test measured in each group, with its 95% interval. A good ranking falls from "
        "left to right; a bar below zero is a group that the offer puts off."
    )
    text = percentile_table.percentile_text(test, rows)
    show_estimate_table(text, text.columns[-3:], name, numbers)


def show_scores(comparison: Comparison, outdated: list[str]) -> None:
    model = _choose_model(comparison, outdated, "Model")
    spread, calibration = st.columns(2, gap="medium")
    with spread:
        st.markdown("**How the scores are spread**")
        counts = score_histogram(comparison.rankings[model].score).rename(columns=HISTOGRAM)
        name, counts = download_of(comparison, "Histogram of scores", counts, model)
        show_chart(comparison_figures.histogram_chart(comparison, model), name)
        download_table(counts, name)
    with calibration:
        st.markdown("**Predicted against observed**")
        if not comparison.scores_are_uplift(model):
            kind = "are in money" if comparison.scores_are_money(model) else "only give an order"
            st.info(f"This model's scores {kind}, so they cannot be held against the uplift.")
            return
        bins = uplift_by_percentile(comparison.rankings[model])
        figure = comparison_figures.calibration_chart(comparison, model, bins)
        dots = bins[list(CALIBRATION)].rename(columns=CALIBRATION)
        name, dots = download_of(comparison, "Predicted against observed", dots, model)
        show_chart(figure, name)
        st.caption("Each dot is a group of customers. Near the line, the sizes can be trusted.")
        download_table(dots, name)


def show_top(comparison: Comparison, outdated: list[str]) -> None:
    test = comparison.study.eval_rows
    top = st.slider("Top of each list", 1, 100, 30, format="%d%%", width=420)
    observed, overlap = st.columns(2, gap="large")
    with observed:
        uplift = OutcomeWords.of(test).uplift
        st.markdown(f"**{uplift} observed in the top {top}%**")
        rows = percentile_table.top_rows(comparison, top / 100, outdated)
        text = as_text(rows, percentile_table.uplift_writer(test))
        show_estimate_table(
            text, [uplift], *download_of(comparison, f"Uplift in the top {top}%", as_numbers(rows))
        )
    if len(comparison.rankings) < 2:
        return
    with overlap:
        st.markdown("**How far two lists overlap**")
        first = _choose_model(comparison, outdated, "One model")
        second = _choose_model(comparison, outdated, "Another", place=1)
        shared = comparison.overlap(first, second, top / 100)
        st.metric("On both lists", formats.percent(shared, decimals=0))
        st.caption(f"Two unrelated lists of this length would share about {top}%.")


def show_forests(study: Study) -> None:
    if not study.forests:
        st.info("Train an uplift forest to see how it grew.", icon=":material/info:")
    for name, forest in study.forests.items():
        title = study.plan.spec(name).title
        st.markdown(f"**{plain(title)}**, {formats.count(len(forest.depths))} trees")
        history, shape = st.columns([3, 2], gap="large")
        with history:
            if forest.qini:
                figure = comparison_figures.forest_history_chart(forest, study.arm_names)
                show_chart(figure, f"Scoring history of {title}")
                st.caption(
                    "Each row is scored by trees that never saw it. Flat means enough trees."
                )
            else:
                st.caption("Every tree saw every row, so there is no out-of-bag history.")
        with shape:
            mean = {"Mean": st.column_config.NumberColumn(format="%.1f")}
            show_table(tree_sizes(forest), f"Trees of {title}", mean)


def _choose_model(comparison: Comparison, outdated: list[str], label: str, place: int = 0) -> str:
    return st.selectbox(
        label,
        list(comparison.rankings),
        place,
        format_func=lambda name: model_label(comparison, name, outdated),
        key=f"compared {label}",
        width=320,
    )
