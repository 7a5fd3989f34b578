"""The Segments page's view of single features: which drive the uplift, and how."""

import streamlit as st

from pages.ui.shell.display import download_table, show_chart, show_report_table
from pages.ui.shell.text import plain
from uplift_core.report import formats, segment_words
from uplift_core.workflow.segments import Segmented


def show_importance(segmented: Segmented) -> None:
    with st.spinner("Shuffling each feature"):
        importance = segmented.drivers.importance
    if not importance.by_feature:
        st.markdown("The model predicts the same uplift for everyone, so no feature drives it.")
        return
    drivers = [f"**{plain(name)}**" for name, rise in importance.by_feature.items() if rise.low > 0]
    if drivers:
        st.markdown(f"The uplift depends on {', '.join(drivers)}.")
    else:
        st.markdown("No feature clearly changes the uplift.")
    show_chart(segmented.importance_chart(), "Importance of each feature for the uplift")
    download_table(segmented.importance_table.numbers, "Importance")
    model = f"“{importance.model.title}”" if importance.model else "the base-rate model"
    st.caption(
        plain(
            f"How much worse {model} predicts the uplift when a feature is shuffled, on "
            f"{formats.count(importance.rows)} customers that it never saw, with 95% intervals. "
            "A feature that only predicts the outcome scores nothing here. Features that say the "
            "same thing share the credit, and those that the model hardly uses are left out."
        )
    )


def show_profile(segmented: Segmented) -> None:
    found, eval_rows = segmented.found, segmented.test
    in_rules = [each.feature.name for segment in found.segments for each in segment.rule]
    names = list(dict.fromkeys([*in_rules, *eval_rows.features]))
    feature = st.selectbox("Feature", names, key="feature", width=360, bind="query-params")
    show_chart(segmented.profile_chart(feature), "Uplift of each offer along the feature")
    show_report_table(segmented.profile(feature))
    st.caption(
        f"Uplift is the {plain(segment_words.measure_words(eval_rows))}, as measured in the test. "
        "Ranges are 95% intervals, so one in twenty misses by chance: trust a trend, not one point."
    )
