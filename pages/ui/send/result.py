"""What a campaign earned, beside its frozen forecast."""

import streamlit as st

from pages.ui.display import show_chart
from pages.ui.estimates import show_estimate, show_estimate_table
from pages.ui.text import plain
from uplift_core.campaign.measurement import Measurement
from uplift_core.project.campaigns import Campaign
from uplift_core.report import formats
from uplift_core.report import result_text as text
from uplift_core.report.campaign_figures import result_chart
from uplift_core.report.estimate_columns import as_numbers
from uplift_core.report.outcome_words import OutcomeWords


def show_result(campaign: Campaign, result: Measurement) -> None:
    record, test = campaign.record, campaign.test
    with st.container(border=True, gap="xsmall"):
        st.subheader(plain(text.result_headline(record, result)), anchor=False)
        st.markdown(plain(text.result_explanation(record, result, test)))
        for warning in result.warnings:
            st.warning(plain(warning), icon=":material/warning:")
    _show_key_figures(campaign, result)
    show_chart(result_chart(record, result), "Measured profit beside the forecast")
    table, numbers = text.result_table(record, result), text.result_rows(record, result)
    show_estimate_table(table, (text.FORECAST, text.MEASURED), "Results", as_numbers(numbers))
    st.caption(plain(" ".join([text.matching_sentence(result), *result.notes])))


def _show_key_figures(campaign: Campaign, result: Measurement) -> None:
    forecast, currency = campaign.record.forecast, campaign.record.economics.currency
    measured, expected, spend, extra = st.columns(4)
    with measured:
        show_estimate(
            text.MEASURED,
            formats.money_estimate(result.profit, currency),
            "Those contacted against those held out, whether or not the message arrived.",
        )
    with expected:
        written = formats.money_estimate(forecast.profit, currency)
        show_estimate(text.FORECAST, written, "Frozen when the list was made.")
    with spend:
        real, planned = (formats.money(x, currency) for x in (result.spend, forecast.spend.value))
        show_estimate(
            "Spend",
            f"{real} (Forecast: {planned})",
            "At the campaign's costs, taking it that every buyer who had an offer redeemed it.",
        )
    with extra:
        written = formats.number_estimate(result.outcome)
        show_estimate(OutcomeWords.of(campaign.test).extra, written, "Caused by the campaign.")
