"""A closer look at the models' rankings: by percentile, by score, at the top, and the forest."""

import streamlit as st

from pages.ui.shell.display import download_table, show_chart, show_report_table, show_table
from pages.ui.shell.text import plain
from uplift_core.report import formats
from uplift_core.report.comparison import (
    download_of,
    model_label,
    percentile_table,
    tree_sizes,
    why_not_calibrated,
)
from uplift_core.report.comparison_figures import (
    calibration_chart,
    histogram_chart,
    percentile_chart,
)
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.workflow.compare import Compared

HISTOGRAM = {"score_from": "Score from", "score_to": "Score to", "rows": "Customers"}
CALIBRATION = {
    "predicted": "Predicted",
    "uplift": "Observed",
    "uplift_low": "Low (95%)",
    "uplift_high": "High (95%)",
}


def show_percentiles(compared: Compared) -> None:
    with st.container(horizontal=True, gap="medium"):
        model = _choose_model(compared, "Model")
        groups = st.segmented_control("Groups", (5, 10, 20), default=10, required=True)
    bins = compared.bins(model, groups)
    table = percentile_table(compared.comparison, model, bins)
    show_chart(percentile_chart(compared.comparison, model, bins), table.name)
    st.caption(
        "What the test measured in each group, with its 95% interval. A good ranking falls from "
        "left to right; a bar below zero is a group that the offer puts off."
    )
    show_report_table(table)


def show_scores(compared: Compared) -> None:
    comparison, model = compared.comparison, _choose_model(compared, "Model")
    spread, calibration = st.columns(2, gap="medium")
    with spread:
        st.markdown("**How the scores are spread**")
        counts = compared.histogram(model)
        figure = histogram_chart(comparison, model, counts)
        name, counts = download_of(
            comparison, "Histogram of scores", counts.rename(columns=HISTOGRAM), model
        )
        show_chart(figure, name)
        download_table(counts, name)
    with calibration:
        st.markdown("**Predicted against observed**")
        if reason := why_not_calibrated(comparison, model):
            st.info(reason)
            return
        bins = compared.bins(model)
        figure = calibration_chart(comparison, model, bins)
        dots = bins[list(CALIBRATION)].rename(columns=CALIBRATION)
        name, dots = download_of(comparison, "Predicted against observed", dots, model)
        show_chart(figure, name)
        st.caption("Each dot is a group of customers. Near the line, the sizes can be trusted.")
        download_table(dots, name)


def show_top(compared: Compared) -> None:
    comparison = compared.comparison
    top = st.slider("Top of each list", 1, 100, 30, format="%d%%", width=420)
    observed, overlap = st.columns(2, gap="large")
    with observed:
        uplift = OutcomeWords.of(comparison.study.eval_rows).uplift
        st.markdown(f"**{uplift} observed in the top {top}%**")
        show_report_table(compared.top(top / 100))
    if len(comparison.rankings) < 2:
        return
    with overlap:
        st.markdown("**How far two lists overlap**")
        first = _choose_model(compared, "One model")
        second = _choose_model(compared, "Another", place=1)
        shared = comparison.overlap(first, second, top / 100)
        st.metric("On both lists", formats.percent(shared, decimals=0))
        st.caption(f"Two unrelated lists of this length would share about {top}%.")


def show_forests(compared: Compared) -> None:
    study = compared.comparison.study
    if not study.forests:
        st.info("Train an uplift forest to see how it grew.", icon=":material/info:")
    for name, forest in study.forests.items():
        title = study.plan.spec(name).title
        st.markdown(f"**{plain(title)}**, {formats.count(len(forest.depths))} trees")
        history, shape = st.columns([3, 2], gap="large")
        with history:
            if forest.qini:
                show_chart(compared.forest_chart(name), f"Scoring history of {title}")
                st.caption(
                    "Each row is scored by trees that never saw it. Flat means enough trees."
                )
            else:
                st.caption("Every tree saw every row, so there is no out-of-bag history.")
        with shape:
            mean = {"Mean": st.column_config.NumberColumn(format="%.1f")}
            show_table(tree_sizes(forest), f"Trees of {title}", mean)


def _choose_model(compared: Compared, label: str, place: int = 0) -> str:
    return st.selectbox(
        label,
        list(compared.comparison.rankings),
        place,
        format_func=lambda name: model_label(compared.comparison, name, compared.outdated),
        key=f"compared {label}",
        width=320,
    )
