"""The Compare page's first screen, and its table of areas."""

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.display import download_table, show_chart, show_estimate_table, show_terms
from pages.ui.shell.text import plain
from uplift_core.metrics.curves import NO_CLEAR_EFFECT
from uplift_core.report import comparison as report
from uplift_core.report import formats
from uplift_core.report.comparison_figures import CURVE_TITLES, curve_chart, curve_points
from uplift_core.report.tables import as_numbers, as_text
from uplift_core.store.runs import Run
from uplift_core.study.comparison import Comparison

CURVE_MEANINGS = {
    "qini": "What the offer added among its own arm's customers, going down the model's list.",
    "gain": "What it would have added had the control's customers got it too.",
    "lift": "What it added for each customer contacted so far.",
}


def choose_offer(run: Run) -> Comparison:
    offers = run.study.eval_rows.offers
    offer = offers[0]
    if len(offers) > 1:
        offer = st.selectbox("Offer", offers, width=320, key="offer", bind="query-params")
    return _comparison(run.id, run.study.arm_names.index(offer), run)


def show_answer(comparison: Comparison) -> None:
    layout.answer(report.comparison_headline(comparison), report.comparison_explanation(comparison))


def show_curves(comparison: Comparison, outdated: list[str]) -> None:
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
        ceiling = _ceiling_toggle(comparison)
    if normalised and curve != "lift" and not comparison.can_normalise:
        st.info(f"{NO_CLEAR_EFFECT} These curves are raw.", icon=":material/info:")
    bands = comparison.rankings if all_bands else None
    points = curve_points(comparison, curve, normalised)
    name, points = report.download_of(comparison, f"{CURVE_TITLES[curve]} curves", points)
    show_chart(curve_chart(comparison, curve, normalised, bands, ceiling), name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{CURVE_MEANINGS[curve]} The further above Random, the better the ranking.")
        download_table(points, name)
    _show_standings(comparison, outdated)


def show_areas(comparison: Comparison) -> None:
    show_terms(
        {
            "AUUC": "The area under the uplift curve: its mean height.",
            "Normalised": "The AUUC divided by the offer's overall effect. For lift, the AUUC.",
            "Random": "The AUUC of a ranking by chance, the same for every model.",
            "AECU": "The AUUC less that of random. For the Qini curve, this is the Qini value.",
        }
    )
    if not comparison.can_normalise:
        st.info(f"{NO_CLEAR_EFFECT} Those figures are withheld.", icon=":material/info:")
    for curve, title in CURVE_TITLES.items():
        st.markdown(f"**{title} curve**", help=CURVE_MEANINGS[curve])
        numbers = report.auuc_numbers(comparison, curve)
        download = report.download_of(comparison, f"{title} AUUC", numbers)
        show_estimate_table(report.auuc_text(comparison, curve), ["AECU"], *download)
    if comparison.study.eval_rows.outcome.is_yes_no:
        _show_sklift(comparison)


def _ceiling_toggle(comparison: Comparison) -> bool:
    if comparison.knows_truth:
        return st.toggle(
            "True curve",
            help="The demo is simulated, so its true uplift is known. The models' curves are "
            "measured with noise, so they can pass it by luck.",
        )
    return comparison.study.eval_rows.outcome.is_yes_no and st.toggle(
        "Perfect curve", help="Ranks on the outcomes themselves, so no model can reach it."
    )


def _show_standings(comparison: Comparison, outdated: list[str]) -> None:
    show_terms(
        {
            report.QINI: "How far the model's curve lies above Random, on average.",
            "Ranges": "95% intervals, widened to allow for picking the best of several models.",
        }
    )
    rows = report.standing_rows(comparison, outdated)
    text = as_text(rows, formats.number_estimate)
    download = report.download_of(comparison, "Qini values", as_numbers(rows))
    show_estimate_table(text, (report.QINI, report.BEHIND), *download)
    for spec in comparison.study.plan.models:
        if not spec.entry.has_curve:
            st.caption(f"{plain(spec.title)} ranks nobody, so it has no curve. See it on Policy.")
        elif comparison.scores_are_money(spec.name):
            st.caption(f"{plain(spec.title)} ranks by money, so these curves do not do it justice.")


def _show_sklift(comparison: Comparison) -> None:
    extras = st.expander("Extras: scikit-uplift's two scores", on_change="rerun")
    if extras.open:
        with extras:
            st.caption(
                "(model − random) / (perfect − random), where perfect ranks on the outcomes "
                "themselves. No model can reach that, so good scores are far below 1."
            )
            scores = report.sklift_numbers(comparison)
            text = scores.set_index("Model").map(formats.number, decimals=4).reset_index()
            show_estimate_table(
                text, (), *report.download_of(comparison, "scikit-uplift scores", scores)
            )


@st.cache_resource(max_entries=3, show_spinner=False)
def _comparison(run_id: str, arm: int, _run: Run) -> Comparison:
    return Comparison(_run.study, arm, _run.dataset.is_demo)
