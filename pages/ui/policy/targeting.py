"""Which policy to send, and within what limits. Each entry is stored at once."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.fields import number_field
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.errors import InputError
from uplift_core.store.choices import TARGETING, read_targeting
from uplift_core.store.project import Project
from uplift_core.workflow.decide import Budgeted, Decision, Targeting, change_targeting

FOLLOW_VERDICT = ""  # in place of a policy's name
FIELDS_IN_A_ROW = 4
LIMIT: dict[str, Any] = {"min_value": 0, "optional": True, "placeholder": "No limit"}


def usable_targeting(project: Project, decision: Decision) -> Targeting | None:
    """The stored choice. If part of it no longer fits, this says so and offers to drop it."""
    mended, problem = Targeting(), None
    try:
        chosen = read_targeting(project)
        caps = chosen.fitted_to(decision).max_per_offer
        if chosen.policy is not None and chosen.policy not in decision.policies:
            mended, action = replace(chosen, policy=None), "Follow the verdict"
            problem = f"You chose to send the policy “{chosen.policy}”, which no longer exists."
        elif caps != chosen.max_per_offer:
            mended, action = replace(chosen, max_per_offer=caps), "Remove that cap"
            gone = min(chosen.max_per_offer.keys() - caps.keys())
            problem = f"You set a cap on “{gone}”, which is no longer an offer of this test."
        else:
            chosen.limits(decision.dr_scores)
            return chosen
    except InputError as error:
        problem, action = str(error), "Clear the limits and follow the verdict"
    st.warning(plain(problem), icon=":material/warning:")
    mend = layout.showing_input_errors()(project.write)
    st.button(action, on_click=mend, args=(TARGETING, mended))
    return None


def choose_policy(project: Project, budgeted: Budgeted) -> None:
    targeting, advised = budgeted.targeting, budgeted.limited.advised.policy
    titles = {FOLLOW_VERDICT: f"Follow the verdict: {advised.title}"} | {
        name: f"{result.title} (out of date)" if result.outdated else result.title
        for name, result in budgeted.decision.table.items()
    }
    stored(
        st.selectbox,
        "Policy to send",
        targeting.policy or FOLLOW_VERDICT,
        lambda name: change_targeting(project, policy=name or None),
        options=list(titles),
        format_func=titles.__getitem__,
        width=420,
        help="The list on the Send page follows this policy. You can overrule the verdict.",
    )


def show_limit_form(project: Project, offers: tuple[str, ...], targeting: Targeting) -> None:
    save = partial(change_targeting, project)
    budget, risk, floor, contacts, *caps = (
        cell
        for _ in range(0, 4 + len(offers), FIELDS_IN_A_ROW)
        for cell in st.columns(FIELDS_IN_A_ROW)
    )
    with budget:
        number_field(
            "Total budget",
            targeting.budget,
            lambda amount: save(budget=amount),
            help="The most to spend on contacts, discounts and the fixed cost, and on the "
            "reference offer if there is one. What would not pay is left unspent.",
            **LIMIT,
        )
    with risk:
        number_field(
            "Risk of going over, %",
            100 * targeting.budget_risk,
            partial(_save_risk, project),
            percent=True,
            optional=True,
            help="Nobody knows ahead how many discounts will be used, so part of the budget is "
            "kept in hand. At 5%, real spend stays within it 19 times in 20. At 50%, expected "
            "spend fills it.",
        )
    with floor:
        number_field(
            "Least return, %",
            100 * targeting.min_return or None,
            lambda percent: save(min_return=(percent or 0) / 100),
            percent=True,
            help="The gain that each further amount spent must bring. At 50%, another 100 is "
            "spent only if it is expected to come back with 50 on top.",
            min_value=0,
            optional=True,
            placeholder="0",
        )
    with contacts:
        most = targeting.max_contacts
        number_field("Most contacts", most, lambda cap: save(max_contacts=cap), whole=True, **LIMIT)
    for cell, offer in zip(caps, offers, strict=False):
        label, cap = f"Most on “{plain(offer)}”", targeting.max_per_offer.get(offer)
        with cell:
            number_field(label, cap, partial(_save_cap, project, offer), whole=True, **LIMIT)


def _save_risk(project: Project, percent: float | None) -> None:
    risk = Targeting.budget_risk if percent is None else percent / 100
    change_targeting(project, budget_risk=risk)


def _save_cap(project: Project, offer: str, cap: int | None) -> None:
    def change(old: Targeting) -> Targeting:
        others = {name: most for name, most in old.max_per_offer.items() if name != offer}
        return replace(old, max_per_offer=others if cap is None else others | {offer: cap})

    project.update(TARGETING, Targeting(), change)
