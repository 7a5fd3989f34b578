"""Which policy to send, and within what limits. Each entry is stored at once."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui import layout
from pages.ui.costs import AMOUNT, as_percent
from pages.ui.stored import stored
from pages.ui.text import plain
from uplift_core.errors import InputError
from uplift_core.project.choices import TARGETING, read_targeting
from uplift_core.project.store import Project
from uplift_core.report.policy_table import marked_title
from uplift_core.study.decision import Decision
from uplift_core.study.targeting import Targeting

FOLLOW_VERDICT = ""  # in place of a policy's name
FIELDS_IN_A_ROW = 5
CAP: dict[str, Any] = {"min_value": 0, "value": None, "placeholder": "No limit"}


def usable_targeting(project: Project, decision: Decision) -> Targeting | None:
    """The stored choice. If part of it no longer fits, this says so and offers to drop it."""
    mended, problem = Targeting(), None
    try:
        chosen = read_targeting(project)
        offers = decision.accounts.study.judged.offers
        caps = {offer: cap for offer, cap in chosen.max_per_offer.items() if offer in offers}
        if chosen.policy is not None and chosen.policy not in decision.policies:
            mended, action = replace(chosen, policy=None), "Follow the verdict"
            problem = f"You chose to send the policy “{chosen.policy}”, which no longer exists."
        elif caps != chosen.max_per_offer:
            mended, action = replace(chosen, max_per_offer=caps), "Remove that cap"
            gone = min(chosen.max_per_offer.keys() - caps.keys())
            problem = f"You set a cap on “{gone}”, which is no longer an offer of this test."
        else:
            chosen.limits(decision.accounts)
            return chosen
    except InputError as error:
        problem, action = str(error), "Clear the limits and follow the verdict"
    st.warning(plain(problem), icon=":material/warning:")
    mend = layout.showing_input_errors()(project.write)
    st.button(action, on_click=mend, args=(TARGETING, mended))
    return None


def choose_policy(project: Project, decision: Decision, targeting: Targeting) -> None:
    titles = {name: marked_title(decision, result) for name, result in decision.table.items()}
    titles = {FOLLOW_VERDICT: f"Follow the verdict: {decision.advised.title}", **titles}
    stored(
        st.selectbox,
        "Policy to send",
        targeting.policy or FOLLOW_VERDICT,
        lambda name: _save(project, policy=name or None),
        options=list(titles),
        format_func=titles.__getitem__,
        width=420,
        help="The list on the Send page follows this policy. You can overrule the verdict.",
    )


def show_limit_form(project: Project, offers: tuple[str, ...], targeting: Targeting) -> None:
    fields = 3 + len(offers)
    budget, floor, contacts, *caps = (
        cell
        for _ in range(0, fields, FIELDS_IN_A_ROW)
        for cell in st.columns(min(fields, FIELDS_IN_A_ROW), vertical_alignment="bottom")
    )
    stored(
        budget.number_input,
        "Total budget",
        targeting.budget,
        lambda amount: _save(project, budget=amount),
        placeholder="No limit",
        help="For contacts, discounts and the fixed cost. What would not pay is left unspent.",
        **AMOUNT,
    )
    stored(
        floor.number_input,
        "Least return, %",
        as_percent(targeting.min_return) or None,
        lambda percent: _save(project, min_return=(percent or 0) / 100),
        placeholder="0",
        help="The profit that each further amount spent must bring. At 50%, another 100 is spent "
        "only if it is expected to come back with 50 on top.",
        **AMOUNT,
    )
    stored(
        contacts.number_input,
        "Most contacts",
        targeting.max_contacts,
        lambda cap: _save(project, max_contacts=cap),
        **CAP,
    )
    for cell, offer in zip(caps, offers, strict=False):
        label, cap = f"Most on “{plain(offer)}”", targeting.max_per_offer.get(offer)
        stored(cell.number_input, label, cap, partial(_save_cap, project, offer), **CAP)


def _save(project: Project, **changes: Any) -> None:
    project.update(TARGETING, Targeting(), lambda old: replace(old, **changes))


def _save_cap(project: Project, offer: str, cap: int | None) -> None:
    def change(old: Targeting) -> Targeting:
        others = {name: most for name, most in old.max_per_offer.items() if name != offer}
        return replace(old, max_per_offer=others if cap is None else others | {offer: cap})

    project.update(TARGETING, Targeting(), change)
