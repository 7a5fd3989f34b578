"""A campaign's result beside its forecast."""

import plotly.graph_objects as go

from uplift_core.campaign.measurement import Measurement
from uplift_core.campaign.record import Record
from uplift_core.report.chart_parts import money_axis, rows_figure, whiskers
from uplift_core.report.palette import GREY, SLATE, arm_style
from uplift_core.report.result_text import TOTAL


def result_chart(record: Record, result: Measurement) -> go.Figure:
    """The total comes first, so that the legend takes its colour and not an offer's."""
    names = [TOTAL, *result.offers]
    forecast = [record.forecast.profit, *(record.forecast.offers[n].profit for n in result.offers)]
    measured = [result.profit, *(offer.profit for offer in result.offers.values())]
    colours = [SLATE, *(arm_style(record.arm_names.index(name)).colour for name in result.offers)]
    figure = rows_figure(
        f"Extra {record.economics.gain_word}, with its 95% interval", names, row_height=64
    )
    for name, estimates, shift, symbol in (
        ("Forecast", forecast, -0.15, "circle-open"),
        ("Measured", measured, 0.15, "circle"),
    ):
        figure.add_scatter(
            x=[estimate.value for estimate in estimates],
            y=[place + shift for place in range(len(names))],
            error_x=whiskers(estimates),
            name=name,
            mode="markers",
            marker={"color": colours, "symbol": symbol, "size": 13},
            hovertemplate="%{x}",
        )
    figure.update_xaxes(rangemode="tozero", **money_axis(record.economics.currency))
    figure.update_xaxes(zeroline=True, zerolinecolor=GREY)
    return figure.update_layout(showlegend=True)
