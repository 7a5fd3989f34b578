"""The Segments page's view of single features: which drive the uplift, and how."""

import streamlit as st

from pages.ui.segments.rules import show_uplift_table
from pages.ui.shell.display import download_table, show_chart
from pages.ui.shell.text import plain
from uplift_core.data.send_day import SendDay
from uplift_core.report import formats, segment_words
from uplift_core.report.segment_figures import importance_figure, profile_figure
from uplift_core.report.segment_tables import band_rows, importance_rows
from uplift_core.report.tables import as_numbers
from uplift_core.store.runs import Run
from uplift_core.study.segments.effects import Band, uplift_along
from uplift_core.study.segments.importance import Importance, uplift_importance
from uplift_core.study.segments.summary import Segmentation


def show_importance(run: Run) -> None:
    importance = _importance(run.id, run)
    if not importance.by_feature:
        st.markdown("The model predicts the same uplift for everyone, so no feature drives it.")
        return
    drivers = [f"**{plain(name)}**" for name, rise in importance.by_feature.items() if rise.low > 0]
    if drivers:
        st.markdown(f"The uplift depends on {', '.join(drivers)}.")
    else:
        st.markdown("No feature clearly changes the uplift.")
    show_chart(importance_figure(importance), "Importance of each feature for the uplift")
    download_table(as_numbers(importance_rows(importance)), "Importance")
    model = f"“{importance.model.title}”" if importance.model else "the base-rate model"
    st.caption(
        plain(
            f"How much worse {model} predicts the uplift when a feature is shuffled, on "
            f"{formats.count(importance.rows)} customers that it never saw, with 95% intervals. "
            "A feature that only predicts the outcome scores nothing here. Features that say the "
            "same thing share the credit, and those that the model hardly uses are left out."
        )
    )


def show_profile(run: Run, found: Segmentation, sent: SendDay | None) -> None:
    eval_rows = run.study.eval_rows
    in_rules = [each.feature.name for segment in found.segments for each in segment.rule]
    names = list(dict.fromkeys([*in_rules, *eval_rows.features]))
    feature = st.selectbox("Feature", names, key="feature", width=360, bind="query-params")
    bands = _profile(run.id, feature, sent, run)
    show_chart(profile_figure(bands, eval_rows), "Uplift of each offer along the feature")
    show_uplift_table(band_rows(bands, eval_rows), eval_rows, "Uplift by feature")
    st.caption(
        plain(
            f"Uplift is the {segment_words.measure_words(eval_rows)}, as measured in the test. "
            "Ranges "
            "are 95% intervals, so one in twenty misses by chance: trust a trend, not one point."
        )
    )


@st.cache_resource(max_entries=3, show_spinner="Shuffling each feature")
def _importance(run_id: str, _run: Run) -> Importance:
    return uplift_importance(_run.study, _run.scorer)


@st.cache_resource(max_entries=50, show_spinner=False)
def _profile(run_id: str, feature: str, sent: SendDay | None, _run: Run) -> list[Band]:
    return uplift_along(_run.study, feature, sent)
