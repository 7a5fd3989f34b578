"""A campaign's result beside its forecast."""

import plotly.graph_objects as go

from uplift_core.campaign.measurement import Measurement
from uplift_core.campaign.record import Record
from uplift_core.report.chart_parts import label, new_figure, whiskers
from uplift_core.report.palette import CONTROL, GREY, arm_style
from uplift_core.report.policy_figures import money_axis
from uplift_core.report.result_text import TOTAL

# Neither an offer's colour nor the forecast's grey.
TOTAL_COLOUR = "#64748B"


def result_chart(record: Record, result: Measurement) -> go.Figure:
    names = [*result.offers, TOTAL]
    forecasts = [record.forecast.offers[name].profit for name in result.offers]
    measured = [offer.profit for offer in result.offers.values()]
    colours = [arm_style(record.arm_names.index(name)).colour for name in result.offers]
    figure = new_figure("Extra profit, with its 95% interval", "", height=130 + 70 * len(names))
    for name, estimates, shift, marker in (
        ("Forecast", [*forecasts, record.forecast.profit], -0.14, _marker(GREY, CONTROL.marker)),
        ("Measured", [*measured, result.profit], 0.14, _marker([*colours, TOTAL_COLOUR], "circle")),
    ):
        figure.add_scatter(
            x=[estimate.value for estimate in estimates],
            y=[place + shift for place in range(len(names))],
            error_x=whiskers(estimates),
            name=name,
            mode="markers",
            marker=marker,
            hovertemplate="%{x}",
        )
    figure.update_xaxes(rangemode="tozero", showgrid=True, **money_axis(record.economics.currency))
    figure.add_vline(0, line={"color": GREY, "width": 1})
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=[label(name) for name in names],
        range=[len(names) - 0.5, -0.5],
        zeroline=False,
        showgrid=False,
    )
    return figure


def _marker(colour: str | list[str], symbol: str) -> dict[str, object]:
    return {"color": colour, "symbol": symbol, "size": 13}
