"""The Segments page's findings, its rules, and their SQL."""

from functools import partial

import streamlit as st

from pages.ui.shell.display import DOWNLOAD_ICON, show_chart, show_estimate_table
from pages.ui.shell.layout import answer, answer_card
from pages.ui.shell.text import plain
from uplift_core.data.calendars import FIRST_DAY, LAST_DAY, as_date
from uplift_core.data.send_day import TODAY, SendDay
from uplift_core.experiment import Experiment
from uplift_core.report import formats, segment_words
from uplift_core.report.outcome_words import arm_words, capitalised
from uplift_core.report.segment_figures import segments_figure
from uplift_core.report.segment_sql import case_expression, day_words
from uplift_core.report.segment_tables import segment_rows, uplift_heading
from uplift_core.report.sql_dialects import DIALECTS
from uplift_core.report.tables import Row, as_numbers, as_text, value_and_interval
from uplift_core.store.runs import Run
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.segments.summary import Finding, Segmentation, find_segments

UNCONFIRMED = "These rules did not hold up on other customers. Do not build a campaign on them."
NOTES = (
    "It needs the test's column names. A column may be typed, or hold the file's own text; a cell "
    "in any other form stops the query. A threshold such as 0.45 is written a hair lower, so that "
    "rounding cannot move a customer across it. The offers follow your present costs; budgets, "
    "caps and opt-outs are not applied."
)


def show_sql(found: Segmentation) -> None:
    if not found.confirmed and len(found.segments) > 1:
        st.warning(UNCONFIRMED, icon=":material/warning:")
    st.markdown("Put this in a `SELECT` on your customer table to give each customer their offer.")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        dialect = st.selectbox(
            "Database",
            list(DIALECTS),
            format_func=DIALECTS.__getitem__,
            key="database",
            persist_state="session",
            width=220,
            help="Standard SQL runs on PostgreSQL, SQLite and DuckDB alike.",
        )
        sent = _choose_day() if day_words(found, dialect, TODAY) else None
        sql = case_expression(found, dialect, sent)
        st.download_button("SQL", sql, "segments.sql", on_click="ignore", icon=DOWNLOAD_ICON)
    st.code(sql, language="sql", height=min(420, 40 + 22 * len(sql.splitlines())))
    st.caption(f"{day_words(found, dialect, sent)} {NOTES}")


def _choose_day() -> str:
    day = st.date_input(
        "Day of the send",
        None,
        as_date(FIRST_DAY),
        as_date(LAST_DAY),
        key="day of the SQL",
        format="YYYY-MM-DD",
        persist_state="session",
        width=180,
        help="Dates count as days before this day. Left empty, it is today.",
    )
    return day.isoformat() if day else TODAY


GIVE = (
    "**Give** is the action that earns most in the segment at your present costs, judged on all "
    "its customers. In a close call, another action may earn as much."
)


def segments_for(run: Run, decision: Decision) -> Segmentation:
    return _segments(run.id, repr(decision.dr_scores.economics), decision.dr_scores)


@st.cache_resource(max_entries=3, show_spinner="Looking for segments")
def _segments(run_id: str, costs: str, _accounts: DRScores) -> Segmentation:
    return find_segments(_accounts)


def show_findings(found: Segmentation, eval_rows: Experiment, sent: SendDay | None) -> None:
    basis = segment_words.basis_words(eval_rows, sent)
    if not found.confirmed:
        answer("No segments stand out.", *segment_words.findings(found, eval_rows), basis)
        return
    card = answer_card()
    responds, put_off = card.columns(2, gap="large")
    card.caption(plain(basis))
    with responds:
        st.subheader("Who responds", anchor=False)
        groups = _groups(segment_words.helped(found), eval_rows)
        st.markdown("\n\n".join(groups) or segment_words.NONE_HELPED)
    with put_off:
        title = "Who is put off" if eval_rows.control_is_untreated else "Who does worse"
        st.subheader(title, anchor=False)
        groups = _groups(segment_words.harmed(found), eval_rows)
        groups += map(plain, segment_words.singled_out(found, eval_rows))
        st.markdown("\n\n".join(groups) or segment_words.NONE_HARMED)


def _groups(findings: list[Finding], eval_rows: Experiment) -> list[str]:
    """Markdown for each group: who they are, then a line for each offer."""
    groups = []
    for rule, own in segment_words.by_rule(findings).items():
        share = formats.percent(own[0].share, decimals=0)
        lines = [f"**{share} of customers:** {plain(segment_words.rule_words(rule))}"]
        for each in own:
            change, interval = value_and_interval(
                segment_words.uplift_words(each.uplift, eval_rows)
            )
            offer = capitalised(arm_words(eval_rows.arm_names, each.offer))
            effect = plain(f"{offer} changes “{eval_rows.outcome.name}” by")
            lines.append(f"- {effect} **{plain(change)}** :gray[({plain(interval)})]")
        groups.append("\n".join(lines))
    return groups


def show_rules(found: Segmentation, decision: Decision) -> None:
    eval_rows = decision.dr_scores.study.eval_rows
    if found.confirmed:
        show_chart(segments_figure(found, eval_rows), "Uplift of each offer in each segment")
        _show_rule_table(found, decision)
    elif len(found.segments) == 1:
        action = segment_words.offer_words(found.segments[0], eval_rows)
        st.markdown(f"One rule covers everyone. At your present costs, give: **{plain(action)}**.")
    else:
        with st.expander("The rules that did not hold up"):
            _show_rule_table(found, decision)


def show_uplift_table(rows: list[Row], eval_rows: Experiment, name: str) -> None:
    text = as_text(rows, partial(segment_words.change_words, eval_rows=eval_rows))
    show_estimate_table(text, list(map(uplift_heading, eval_rows.offers)), name, as_numbers(rows))


def _show_rule_table(found: Segmentation, decision: Decision) -> None:
    eval_rows = decision.dr_scores.study.eval_rows
    show_uplift_table(segment_rows(found, eval_rows), eval_rows, "Segments")
    st.markdown(plain(_cost_of_simplicity(decision)))
    uplift = f"Uplift is the {segment_words.measure_words(eval_rows)}."
    st.caption(f"{plain(uplift)} {plain(segment_words.method_words(found))} {GIVE}")


def _cost_of_simplicity(decision: Decision) -> str:
    dr_scores, lead = decision.dr_scores, decision.lead
    rules, model = (
        formats.money_estimate(
            decision.result(policy).profit.times(dr_scores.audience_size),
            dr_scores.economics.currency,
        )
        for policy in (decision.policies["segments"], lead)
    )
    return (
        f"Across {formats.count(dr_scores.audience_size)} customers, simple rules like these add "
        f"{rules} of {dr_scores.economics.gain_word}, and the model “{lead.title}” adds {model}."
    )
