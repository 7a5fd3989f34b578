"""What a campaign earned, beside its frozen forecast."""

import streamlit as st

from pages.ui.shell import layout
from pages.ui.shell.display import show_chart
from pages.ui.shell.estimates import show_estimate_table, show_figures
from pages.ui.shell.text import plain
from uplift_core.campaign.measurement import Measurement
from uplift_core.report import result_text as text
from uplift_core.report.campaign_figures import result_chart
from uplift_core.report.estimate_columns import as_numbers
from uplift_core.report.key_figures import result_figures
from uplift_core.store.campaigns import Campaign


def show_result(campaign: Campaign, result: Measurement) -> None:
    record, test = campaign.record, campaign.test
    headline = text.result_headline(record, result)
    with layout.answer(headline, text.result_explanation(record, result, test)):
        for warning in result.warnings:
            st.warning(plain(warning), icon=":material/warning:")
    show_figures(result_figures(record, result, test))
    show_chart(result_chart(record, result), "The result beside the forecast")
    table, numbers = text.result_table(record, result), text.result_rows(record, result)
    show_estimate_table(table, text.estimate_headings(record), "Results", as_numbers(numbers))
    st.caption(plain(" ".join([text.matching_sentence(result), *result.notes])))
