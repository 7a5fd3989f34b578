"""The Segments page's findings, its rules, and their SQL."""

import streamlit as st

from pages.ui.shell.display import DOWNLOAD_ICON, show_chart, show_report_table
from pages.ui.shell.layout import answer, answer_card
from pages.ui.shell.text import plain
from uplift_core.experiment import Experiment
from uplift_core.report import formats, segment_words
from uplift_core.report.outcome_words import arm_words, capitalised
from uplift_core.report.segment_sql import day_words
from uplift_core.report.sql_dialects import DIALECTS
from uplift_core.store.audience_answers import send_day_of_test
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.workflow.decide import Decided
from uplift_core.workflow.segments import TODAY, Drivers, Finding, Segmented, SendDay

UNCONFIRMED = "These rules did not hold up on other customers. Do not build a campaign on them."
NOTES = (
    "It needs the test's column names. A column may be typed, or hold the file's own text; a cell "
    "in any other form stops the query. A threshold such as 0.45 is written a hair lower, so that "
    "rounding cannot move a customer across it. The offers follow your present costs; budgets, "
    "caps and opt-outs are not applied."
)
GIVE = (
    "**Give** is the action that earns most in the segment at your present costs, judged on all "
    "its customers. In a close call, another action may earn as much."
)


def segmented_for(project: Project, decided: Decided) -> Segmented:
    run = decided.run
    return _segmented(run.id, repr(decided.economics), send_day_of_test(project, run), decided)


@st.cache_resource(max_entries=3, show_spinner="Looking for segments")
def _segmented(run_id: str, costs: str, sent: SendDay | None, _decided: Decided) -> Segmented:
    segmented = Segmented(_decided, sent, _drivers(run_id, _decided.run))
    _ = segmented.found  # Worked out while the spinner shows.
    return segmented


@st.cache_resource(max_entries=3, show_spinner=False)
def _drivers(run_id: str, _run: Run) -> Drivers:
    return Drivers(_run)


def show_findings(segmented: Segmented) -> None:
    found, eval_rows = segmented.found, segmented.test
    basis = segment_words.basis_words(eval_rows, segmented.sent)
    if not found.confirmed:
        answer("No segments stand out.", *segmented.findings, basis)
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
            uplift = segment_words.in_file_direction(each.uplift, eval_rows)
            change = segment_words.change_words(uplift, eval_rows)
            offer = capitalised(arm_words(eval_rows.arm_names, each.offer))
            effect = plain(f"{offer} changes “{eval_rows.outcome.name}” by")
            lines.append(f"- {effect} **{plain(change.value)}** :gray[({plain(change.interval)})]")
        groups.append("\n".join(lines))
    return groups


def show_rules(segmented: Segmented) -> None:
    found = segmented.found
    if found.confirmed:
        show_chart(segmented.rules_chart(), "Uplift of each offer in each segment")
        _show_rule_table(segmented)
    elif len(found.segments) == 1:
        action = segment_words.offer_words(found.segments[0], segmented.test)
        st.markdown(f"One rule covers everyone. At your present costs, give: **{plain(action)}**.")
    else:
        with st.expander("The rules that did not hold up"):
            _show_rule_table(segmented)


def _show_rule_table(segmented: Segmented) -> None:
    show_report_table(segmented.rules)
    st.markdown(plain(segment_words.cost_of_simplicity(segmented.decided.decision)))
    uplift = f"Uplift is the {segment_words.measure_words(segmented.test)}."
    st.caption(f"{plain(uplift)} {plain(segment_words.method_words(segmented.found))} {GIVE}")


def show_sql(segmented: Segmented) -> None:
    found = segmented.found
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
        sql = segmented.sql(dialect, sent)
        st.download_button("SQL", sql, "segments.sql", on_click="ignore", icon=DOWNLOAD_ICON)
    st.code(sql, language="sql", height=min(420, 40 + 22 * len(sql.splitlines())))
    st.caption(f"{day_words(found, dialect, sent)} {NOTES}")


def _choose_day() -> str:
    day = st.date_input(
        "Day of the send",
        None,
        formats.FIRST_DATE,
        formats.LAST_DATE,
        key="day of the SQL",
        format="YYYY-MM-DD",
        persist_state="session",
        width=180,
        help="Dates count as days before this day. Left empty, it is today.",
    )
    return day.isoformat() if day else TODAY
