"""How many customers the next test needs."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.fields import number_field
from uplift_core.data.summary import Summary
from uplift_core.experiment import MAX_ARMS
from uplift_core.report import formats
from uplift_core.store.project import Generation, Project
from uplift_core.workflow.sizing import NEXT_TEST, read_next_test


def next_test(project: Project, data: Generation, summary: Summary) -> None:
    section = st.expander("Plan the next test", key="planner", on_change="rerun")
    if not section.open:
        return
    test = read_next_test(project, data, summary)

    def save(**changes: Any) -> None:
        with project.locked():
            project.write(NEXT_TEST, replace(read_next_test(project, data, summary), **changes))

    def amount(label: str, field: str, scale: int, **options: Any) -> None:
        shown, is_share = scale * float(getattr(test, field)), scale == 100
        number_field(
            label, shown, lambda new: save(**{field: new / scale}), percent=is_share, **options
        )

    with section, layout.showing_input_errors():
        base, uplift, arms, power = st.columns(4)
        with base:
            if test.is_yes_no:
                amount("Control's rate, %", "base", 100)
            else:
                meaning = "Of the outcome over all customers, those with zero included."
                amount("Standard deviation", "base", 1, help=meaning)
        with uplift:
            unit, scale = ("points", 100) if test.is_yes_no else ("per customer", 1)
            meaning = "The smallest difference from the control that is worth finding."
            amount(f"Change to find, {unit}", "uplift", scale, help=meaning)
        with arms:
            number_field(
                "Arms, with the control",
                test.arms,
                lambda new: save(arms=new),
                whole=True,
                min_value=2,
                max_value=MAX_ARMS,
            )
        with power:
            meaning = "The test's power: how often it would show a change of that size."
            amount("Chance of finding it, %", "power", 100, help=meaning)
        plan = test.plan
        st.markdown(
            f"You need **{formats.count(plan.customers)} customers**: "
            f"{formats.count(plan.per_arm)} in each of {plan.arms} arms, drawn at random."
        )
        st.caption("That finds an offer's average effect. Finding who responds takes more.")
