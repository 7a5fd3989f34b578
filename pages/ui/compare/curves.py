"""The Compare page's first screen, and its table of areas."""

from dataclasses import replace

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.display import download_table, show_chart, show_report_table, show_terms
from pages.ui.shell.text import plain
from uplift_core.report import comparison as report
from uplift_core.report.comparison import CURVE_TITLES
from uplift_core.report.comparison_figures import curve_points
from uplift_core.store.runs import Run
from uplift_core.workflow.compare import Compared

CURVE_MEANINGS = {
    "qini": "What the offer added among its own arm's customers, going down the model's list.",
    "gain": "What it would have added had the control's customers got it too.",
    "lift": "What it added for each customer contacted so far.",
}


def choose_offer(run: Run, outdated: list[str]) -> Compared:
    offers = run.study.eval_rows.offers
    offer = offers[0]
    if len(offers) > 1:
        offer = st.selectbox("Offer", offers, width=320, key="offer", bind="query-params")
    return replace(_compared(run.id, offer, run), outdated=outdated)


def show_answer(compared: Compared) -> None:
    comparison = compared.comparison
    layout.answer(report.comparison_headline(comparison), report.comparison_explanation(comparison))


def show_curves(compared: Compared) -> None:
    comparison = compared.comparison
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        curve = st.segmented_control(
            "Curve",
            list(CURVE_TITLES),
            default="qini",
            required=True,
            format_func=CURVE_TITLES.__getitem__,
            label_visibility="collapsed",
        )
        normalised = st.toggle(
            "Normalised",
            disabled=curve == "lift",
            help="Divided by the offer's overall effect. Lift is already per customer.",
        )
        all_bands = st.toggle("All bands", help="The 95% band of every model, not only the best.")
        ceiling = _ceiling_toggle(compared)
    if normalised and curve != "lift" and compared.why_not_normalised:
        st.info(f"{compared.why_not_normalised} These curves are raw.", icon=":material/info:")
    points = curve_points(comparison, curve, normalised)
    name, points = report.download_of(comparison, f"{CURVE_TITLES[curve]} curves", points)
    show_chart(compared.curve_chart(curve, normalised, all_bands, ceiling), name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{CURVE_MEANINGS[curve]} The further above Random, the better the ranking.")
        download_table(points, name)
    _show_standings(compared)


def show_areas(compared: Compared) -> None:
    show_terms(
        {
            "AUUC": "The area under the uplift curve: its mean height.",
            "Normalised": "The AUUC divided by the offer's overall effect. For lift, the AUUC.",
            "Random": "The AUUC of a ranking by chance, the same for every model.",
            "AECU": "The AUUC less that of random. For the Qini curve, this is the Qini value.",
        }
    )
    if compared.why_not_normalised:
        st.info(
            f"{compared.why_not_normalised} Those figures are withheld.", icon=":material/info:"
        )
    for curve, title in CURVE_TITLES.items():
        st.markdown(f"**{title} curve**", help=CURVE_MEANINGS[curve])
        show_report_table(compared.areas(curve))
    if compared.comparison.study.eval_rows.outcome.is_yes_no:
        _show_sklift(compared)


def _ceiling_toggle(compared: Compared) -> bool:
    if compared.comparison.knows_truth:
        return st.toggle(
            "True curve",
            help="The demo is simulated, so its true uplift is known. The models' curves are "
            "measured with noise, so they can pass it by luck.",
        )
    return compared.comparison.study.eval_rows.outcome.is_yes_no and st.toggle(
        "Perfect curve", help="Ranks on the outcomes themselves, so no model can reach it."
    )


def _show_standings(compared: Compared) -> None:
    comparison = compared.comparison
    show_terms(
        {
            report.QINI: "How far the model's curve lies above Random, on average.",
            "Ranges": "95% intervals, widened to allow for picking the best of several models.",
        }
    )
    show_report_table(compared.standings())
    for spec in comparison.study.plan.models:
        if not spec.entry.has_curve:
            st.caption(f"{plain(spec.title)} ranks nobody, so it has no curve. See it on Policy.")
        elif comparison.scores_are_money(spec.name):
            st.caption(f"{plain(spec.title)} ranks by money, so these curves do not do it justice.")


def _show_sklift(compared: Compared) -> None:
    extras = st.expander("Extras: scikit-uplift's two scores", on_change="rerun")
    if extras.open:
        with extras:
            st.caption(
                "(model − random) / (perfect − random), where perfect ranks on the outcomes "
                "themselves. No model can reach that, so good scores are far below 1."
            )
            show_report_table(report.sklift_table(compared.comparison))


@st.cache_resource(max_entries=3, show_spinner=False)
def _compared(run_id: str, offer: str, _run: Run) -> Compared:
    """New costs change no ranking, so they are no part of the key."""
    return Compared.of(_run, offer, outdated=[])
