"""How many to hold out, and how many to give an offer at random."""

import math

import streamlit as st

from pages.ui.send.audience import ChosenAudience, save
from pages.ui.shell.stored import stored
from pages.ui.shell.text import plain
from uplift_core.campaign.forecast import holdout_tradeoff
from uplift_core.metrics.power import HoldoutTradeoff
from uplift_core.report import formats
from uplift_core.store.campaign_drafts import SendDraft
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.study.decision import Decision
from uplift_core.study.targeting import Targeting

MOST_HELD_OUT, LARGEST_SLICE = 30, 20


def choose_holdout(
    project: Project,
    run: Run,
    decision: Decision,
    targeting: Targeting,
    draft: SendDraft,
    audience: ChosenAudience,
) -> float:
    """A new audience starts at the proposed share. The test's own list starts whole."""
    economics = decision.dr_scores.economics
    tradeoff = _tradeoff(run.id, repr((economics, targeting)), audience.rows, decision, targeting)
    proposed = tradeoff.proposed().share if tradeoff else 0.0
    share = draft.holdout
    if share is None:
        share = proposed if audience.source else 0.0
    stored(
        st.slider,
        "Hold out",
        round(100 * share),
        lambda v: save(project, holdout=v / 100),
        max_value=MOST_HELD_OUT,
        format="%d%%",
        help="A random share of those targeted, who are not contacted. Comparing with them is the "
        "only way to measure what the campaign earned.",
    )
    if tradeoff:
        st.caption(plain(_what_it_buys(tradeoff, share, economics.currency)))
    return share


def choose_slice(project: Project, draft: SendDraft, audience: ChosenAudience) -> float:
    share = draft.random_share
    stored(
        st.slider,
        "Random slice",
        round(100 * share),
        lambda v: save(project, random_share=v / 100),
        max_value=LARGEST_SLICE,
        format="%d%%",
        help="A share of the whole audience who get any offer, or none, by chance alone. Its cost "
        "comes out of the budget.",
    )
    size = f"About {formats.count(share * audience.rows)} customers" if share else "Optional"
    st.caption(f"{size}: a fresh test, on which to train next month's model.")
    return share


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
def _tradeoff(
    run_id: str, settings: str, rows: int, _decision: Decision, _targeting: Targeting
) -> HoldoutTradeoff | None:
    dr_scores = _decision.dr_scores
    policy, limits = _targeting.chosen(_decision), _targeting.limits(dr_scores)
    return holdout_tradeoff(dr_scores, policy, limits, rows)
