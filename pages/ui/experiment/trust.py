"""The checks on a test, and the charts behind them."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.ui.data.questions import choice_buttons, show_check, show_stops
from pages.ui.shell.display import show_chart, show_table
from pages.ui.shell.text import plain
from uplift_core.data.summary import Summary
from uplift_core.report import formats
from uplift_core.report.experiment_figures import MOST_FEATURES, balance_chart, overlap_chart
from uplift_core.server.data_files import data_file
from uplift_core.server.settings import scheduler
from uplift_core.store.drafts import read_draft
from uplift_core.store.project import Project
from uplift_core.workflow import load


def checks(project: Project, summary: Summary) -> None:
    draft = read_draft(project)
    # An answer here confirms the draft, so the draft must hold nothing else that is new.
    can_answer = draft is not None and not draft.is_pending
    ask = partial(choice_buttons, project, then=partial(_confirm_again, project))
    warnings = [check for check in summary.checks if check.level == "warning"]
    passed = [check for check in summary.checks if check.level == "ok"]
    show_stops(summary.stops, ask if can_answer else None)
    for check in warnings:
        show_check(check)
    title = f"{len(passed)} of {len(summary.checks)} checks passed"
    with st.expander(title, icon=":material/check_circle:"):
        st.markdown("\n".join(f"- **{check.name}.** {plain(check.message)}" for check in passed))


def balance(summary: Summary) -> None:
    if not summary.balance:
        return
    st.subheader("Were the arms alike before the send?", anchor=False)
    cut = f" The {MOST_FEATURES} largest are shown." if len(summary.balance) > MOST_FEATURES else ""
    st.caption(
        "A random split leaves only small gaps in each feature. Those left of the dotted line "
        f"rarely matter, and a small test can pass it by chance.{cut}"
    )
    show_chart(balance_chart(summary), "Balance of the features")
    table = pd.DataFrame(
        [(b.column, b.difference, b.beyond_chance, b.adjusted_difference) for b in summary.balance],
        columns=["Feature", "Gap", "Beyond chance", "Gap after adjusting"],
    ).dropna(axis="columns", how="all")
    with st.expander("The gap in every feature"):
        gap = st.column_config.NumberColumn(format="%.3f", help="In standard deviations")
        show_table(table, "Balance", {"Gap": gap, "Gap after adjusting": gap})


def overlap(summary: Summary) -> None:
    """Only where the chances vary: in a plain random split everyone has a counterpart."""
    if summary.overlap is None:
        return
    st.subheader("Does every kind of customer appear in every arm?", anchor=False)
    st.caption(
        "The arms can be compared only where their lines overlap. "
        f"{plain(summary.overlap.rule)} Left out: {formats.count(summary.overlap.trimmed)}."
    )
    show_chart(overlap_chart(summary.overlap), "Overlap of the arms")


def _confirm_again(project: Project) -> None:
    if draft := read_draft(project):
        load.confirm(project, load.LoadRequest.of(project, draft.setup, data_file), scheduler())
