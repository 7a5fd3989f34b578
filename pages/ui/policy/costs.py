"""The form for what an outcome is worth and what each offer costs. Each entry is stored at once."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.fields import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.report.outcome_words import OutcomeWords, arm_words, capitalised
from uplift_core.store.choices import ECONOMICS, read_economics
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.workflow.decide import checked_costs, value_choices

ONE_NUMBER = ""  # in place of a value column's name
AMOUNT: dict[str, Any] = {"min_value": 0.0, "optional": True}
PERCENT: dict[str, Any] = {**AMOUNT, "max_value": 100.0, "percent": True}
MEANINGS = """
- **Value**: one number, a column known before the send, or an order value seen only for buyers.
  For the last, offers are chosen on a prediction of it and judged on the real one.
- **Margin**: the share of that value which you keep, before any discount.
- **Fixed cost**: paid once, if anyone is contacted.
- **Audience size**: how many customers the campaign will be chosen from; if blank, the test's size.
- **Each offer** can cost something to send, a fixed amount when it is used (5 off), and a share of
  the value (10% off).
"""


def usable_costs(project: Project, run: Run) -> Economics | None:
    """The stored costs. If they cannot be used, this says why and offers a way out."""
    try:
        return checked_costs(project, run)
    except InputError as error:
        layout.show_error(error)
        clear = layout.showing_input_errors()(project.write)
        st.button("Clear the costs and start again", on_click=clear, args=(ECONOMICS, Economics()))
        return None


def show_cost_form(project: Project, run: Run) -> None:
    try:
        economics = read_economics(project)
    except InputError:
        return  # `usable_costs` has said so.
    test = run.study.eval_rows
    with st.container(border=True, key="costs"):
        # One hover for the whole form: one on each field would take every other press of Tab.
        st.subheader("Costs", anchor=False, help=MEANINGS)
        _worth(project, run, economics)
        for arm in test.offers if test.control_is_untreated else test.arm_names:
            _arm_costs(project, test, economics, arm)
        if test.control_is_untreated and _has_costs(economics, test.arm_names[0]):
            _arm_costs(project, test, economics, test.arm_names[0])
        hint = (
            ""
            if test.outcome.is_yes_no
            else " If the outcome is already money, leave its value at 1."
        )
        st.caption(f"Totals are for the audience size, and entries are saved at once.{hint}")


def _worth(project: Project, run: Run, economics: Economics) -> None:
    save = partial(_save, project)
    source, value, margin, fixed, size, currency = st.columns([1.5, 1.3, 1.0, 1.1, 1.2, 0.7])
    column = economics.value if isinstance(economics.value, str) else ONE_NUMBER
    sources = _value_sources(run.id, run.study.eval_rows)
    stored(
        source.selectbox,
        "Value comes from",
        column,
        lambda name: save(value=name or 1.0),
        options=list(dict.fromkeys([*sources, column])),
        format_func=lambda name: sources.get(name, name),
    )
    with value:
        number_field(
            f"Value per {OutcomeWords.of(run.study.eval_rows).unit}",
            None if isinstance(economics.value, str) else economics.value,
            lambda amount: save(value=1.0 if amount is None else amount),
            disabled=bool(column),
            placeholder="" if column else "1",
            **AMOUNT,
        )
    with margin:
        number_field(
            "Margin, %",
            100 * economics.margin,
            lambda percent: save(margin=1.0 if percent is None else percent / 100),
            placeholder="100",
            **PERCENT,
        )
    with fixed:
        number_field(
            "Fixed cost",
            economics.fixed_cost or None,
            lambda amount: save(fixed_cost=amount or 0.0),
            placeholder="0",
            **AMOUNT,
        )
    with size:
        number_field(
            "Audience size",
            economics.audience_size,
            lambda customers: save(audience_size=customers),
            whole=True,
            optional=True,
            min_value=1,
            placeholder=f"{run.study.test_rows:,}",
        )
    stored(
        currency.text_input,
        "Currency",
        economics.currency,
        lambda sign: save(currency=sign.strip()),
        placeholder="e.g. $",
    )


def _arm_costs(project: Project, test: Experiment, economics: Economics, arm: str) -> None:
    event = OutcomeWords.of(test).event
    name, *cells = st.columns([1.5, 1.77, 1.77, 1.77], vertical_alignment="center")
    title = capitalised(arm_words(test.arm_names, arm))
    name.markdown(f"**{plain(title)}**" + (" (reference)" if arm == test.arm_names[0] else ""))
    fields = {
        "contact_cost": "Cost per contact",
        "conversion_cost": f"Cost per {event}",
        "discount_share": "Discount, % of value",
    }
    for cell, (kind, label) in zip(cells, fields.items(), strict=True):
        cost, is_share = getattr(economics, kind).get(arm, 0.0), kind == "discount_share"
        with cell:
            number_field(
                label,
                (100 * cost if is_share else cost) or None,
                partial(_save_cost, project, test.arm_names, kind, arm, 100 if is_share else 1),
                key=f"{kind} {test.arm_names.index(arm)}",
                about=arm,
                placeholder="0",
                **(PERCENT if is_share else AMOUNT),
            )


def _save(project: Project, **changes: Any) -> None:
    project.update(ECONOMICS, Economics(), lambda old: replace(old, **changes))


def _save_cost(
    project: Project, arms: tuple[str, ...], kind: str, arm: str, per: int, entry: float | None
) -> None:
    def change(old: Economics) -> Economics:
        costs = getattr(old, kind) | {arm: (entry or 0) / per}
        kept: Any = {name: costs[name] for name in arms if costs.get(name)}
        return replace(old, **{kind: kept})

    project.update(ECONOMICS, Economics(), change)


def _has_costs(economics: Economics, arm: str) -> bool:
    kinds = (economics.contact_cost, economics.conversion_cost, economics.discount_share)
    return any(costs.get(arm) for costs in kinds)


@st.cache_data(max_entries=8, show_spinner=False)
def _value_sources(run_id: str, _test: Experiment) -> dict[str, str]:
    labels = {name: name + " (buyers only)" * late for name, late in value_choices(_test).items()}
    return {ONE_NUMBER: "One number", **labels}
