"""Evening out the rows that models are trained on."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.display import show_table
from pages.ui.shell.stored import stored
from uplift_core.data.summary import Summary
from uplift_core.report import formats
from uplift_core.store.choices import change_plan, read_plan
from uplift_core.store.project import Generation, Project
from uplift_core.workflow.sizing import Rebalancing, rebalanced_sizes, rebalancing_methods

_sizes_after = st.cache_data(max_entries=20, show_spinner=False)(rebalanced_sizes)


def choose(project: Project, data: Generation, summary: Summary) -> None:
    plan = read_plan(project)
    section = st.expander("Rebalance the training rows", key="rebalancing", on_change="rerun")
    if not section.open:
        return

    def save(method: Rebalancing) -> None:
        change_plan(project, lambda old: replace(old, rebalancing=method))

    methods = rebalancing_methods(summary, plan.rebalancing)
    with section, layout.showing_input_errors():
        st.caption(
            "The models already allow for unequal arms, so none is usually best. Only training "
            "rows change: every result is judged on rows that were never rebalanced."
        )
        choice, effect = st.columns(2, gap="large")
        with choice:
            stored(
                st.radio,
                "Method",
                plan.rebalancing,
                save,
                options=list(methods),
                format_func=methods.get,
            )
        with effect:
            after, lost = _sizes_after(data, summary.rows, plan.rebalancing, plan.seed)
            before, _ = _sizes_after(data, summary.rows, "none", plan.seed)
            _sizes(summary, before, after, is_weight=plan.rebalancing in {"weights", "oversample"})
            share = formats.percent(lost / summary.rows)
            st.markdown(f"Rows lost to training: **{formats.count(lost)}** ({share}).")


def _sizes(summary: Summary, before: list[float], after: list[float], is_weight: bool) -> None:
    sizes = {
        "Rows before": [round(size) for size in before],
        "Weight after" if is_weight else "Rows after": [round(size) for size in after],
    }
    table = pd.DataFrame({"Arm": [arm.name for arm in summary.arms], **sizes})
    whole = st.column_config.NumberColumn(format="%,d")
    show_table(table, "Arm sizes", dict.fromkeys(sizes, whole))
