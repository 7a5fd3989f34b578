"""The plain A/B result, to match against the figure that the team already has."""

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.display import show_chart, show_report_table
from uplift_core.data.summary import Summary
from uplift_core.report.ab_result import ab_explanation, ab_headline, ab_sample_notice, arms_table
from uplift_core.report.experiment_figures import arm_means_chart, differences_chart


def ab_result(summary: Summary, whole_rows: int | None) -> None:
    with layout.answer(ab_headline(summary), ab_explanation(summary)):
        if notice := ab_sample_notice(summary, whole_rows):
            st.markdown(f":material/info: {notice}")
        _trust_badge(summary)
    means, differences = st.columns(2, gap="large")
    with means:
        show_chart(arm_means_chart(summary), "Each arm's result")
    with differences:
        show_chart(differences_chart(summary), "Each offer against the control")
    show_report_table(arms_table(summary))
    if summary.overlap and (trimmed := summary.overlap.trimmed):
        st.caption(
            f"The adjusted result and the models leave out {trimmed:,} customers who have no "
            "counterparts in the other arms. The plain result counts everyone."
        )


def _trust_badge(summary: Summary) -> None:
    warned = [check.name for check in summary.checks if check.level == "warning"]
    if summary.stops:
        stopped = ", ".join(check.name for check in summary.stops)
        st.badge(
            f"No model can be trained: see {stopped} below", icon=":material/block:", color="red"
        )
    elif warned:
        label = f"Fit to train on, but see {', '.join(warned)} below"
        st.badge(label, icon=":material/warning:", color="orange")
    else:
        st.badge("Every check passed", icon=":material/check:", color="green")
