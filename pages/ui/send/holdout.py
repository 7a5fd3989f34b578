"""How many to hold out, and how many to give an offer at random."""

import math

import streamlit as st

from pages.ui.send.audience import save
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.report import formats
from uplift_core.store.campaign_drafts import SendDraft
from uplift_core.store.project import Project
from uplift_core.workflow.send_form import ChosenAudience, HoldoutTradeoff, ListForm

MOST_HELD_OUT, LARGEST_SLICE = 30, 20


def choose_holdout(
    project: Project, form: ListForm, draft: SendDraft, audience: ChosenAudience
) -> float:
    """A new audience starts at the proposed share. The test's own list starts whole."""
    economics = form.decision.dr_scores.economics
    tradeoff = _tradeoff(form.run.id, repr((economics, form.targeting)), audience.rows, form)
    proposed = tradeoff.proposed().share if tradeoff else 0.0
    share = draft.holdout
    if share is None:
        share = proposed if audience.source else 0.0
    about = (
        "A random share of those targeted, who are not contacted. Comparing with them is the "
        "only way to measure what the campaign earned."
    )
    _share_slider(project, "Hold out", "holdout", share, MOST_HELD_OUT, about)
    if tradeoff:
        st.caption(plain(_what_it_buys(tradeoff, share, economics.currency)))
    return share


def choose_slice(project: Project, draft: SendDraft, audience: ChosenAudience) -> float:
    share = draft.random_share
    about = (
        "A share of the whole audience who get any offer, or none, by chance alone. Its cost "
        "comes out of the budget."
    )
    _share_slider(project, "Random slice", "random_share", share, LARGEST_SLICE, about)
    size = f"About {formats.count(share * audience.rows)} customers" if share else "Optional"
    st.caption(f"{size}: a fresh test, on which to train next month's model.")
    return share


def _share_slider(
    project: Project, label: str, field: str, share: float, most: int, about: str
) -> None:
    def keep(percent: int) -> None:
        save(project, **{field: percent / 100})

    stored(st.slider, label, round(100 * share), keep, max_value=most, format="%d%%", help=about)


def _what_it_buys(tradeoff: HoldoutTradeoff, share: float, currency: str) -> str:
    def money(amount: float) -> str:
        return formats.money(amount, currency, decimals=0)

    option, proposed = tradeoff.at(share), tradeoff.proposed()
    advice = f"{proposed.share:.0%} is likely to be enough to show a gain."
    if not proposed.can_show_profit:
        advice = "No hold-out is likely to prove a gain on an audience of this size."
    if math.isinf(option.margin):
        return f"With nobody held out, the result cannot be measured. {advice}"
    return (
        f"Holding out about {formats.count(option.held_out)} customers gives up some "
        f"{money(max(option.profit_given_up, 0))}, and measures the gain to within "
        f"±{money(option.margin)}. {advice}"
    )


@st.cache_resource(max_entries=4, show_spinner=False)
def _tradeoff(run_id: str, settings: str, rows: int, _form: ListForm) -> HoldoutTradeoff | None:
    return _form.tradeoff(rows)
