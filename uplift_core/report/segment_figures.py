"""Uplift by segment and along a feature, and the features' importance."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats, segment_words
from uplift_core.report.chart_parts import label, new_figure, whiskers
from uplift_core.report.palette import GREY, SLATE, arm_style
from uplift_core.study.segments.conditions import Among
from uplift_core.study.segments.effects import Band
from uplift_core.study.segments.importance import Importance
from uplift_core.study.segments.summary import Segmentation


def segments_figure(found: Segmentation, eval_rows: Experiment) -> go.Figure:
    groups = [
        f"Segment {number}<br>{formats.percent(segment.share, decimals=0)}"
        for number, segment in enumerate(found.segments, start=1)
    ]
    who = [segment_words.rule_words(segment.rule) for segment in found.segments]
    uplifts = [segment.uplift for segment in found.segments]
    return _uplift_by_group("", groups, who, uplifts, eval_rows)


def profile_figure(bands: list[Band], eval_rows: Experiment) -> go.Figure:
    groups = [
        f"{label(_band_name(band))}<br>{formats.percent(band.share, decimals=0)}" for band in bands
    ]
    who = [segment_words.condition_words(band.condition) for band in bands]
    feature = bands[0].condition.feature
    when = "" if feature.send_day is None else f" (days{segment_words.BEFORE})"
    title = f"{feature.name}{when}, with each group's share of customers"
    return _uplift_by_group(title, groups, who, [band.uplift for band in bands], eval_rows)


def importance_figure(importance: Importance) -> go.Figure:
    relative = importance.relative
    figure = new_figure("Importance for the uplift", "", height=130 + 28 * len(relative))
    for name, is_clear in (("Beyond noise", True), ("Within noise", False)):
        own = {feature: each for feature, each in relative.items() if (each.low > 0) == is_clear}
        figure.add_bar(
            x=[each.value for each in own.values()],
            y=list(map(label, own)),
            orientation="h",
            name=name,
            marker={"color": SLATE, "opacity": 0.55, "pattern_shape": "" if is_clear else "/"},
            error_x=whiskers(list(own.values()), SLATE),
            hovertemplate="%{y}: %{x:.0%}<extra></extra>",
        )
    order = list(map(label, reversed(relative)))
    figure.update_yaxes(type="category", categoryorder="array", categoryarray=order)
    figure.update_xaxes(tickformat=".0%", zeroline=True, zerolinecolor=GREY)
    return figure.update_layout(barmode="overlay", showlegend=True)


def _band_name(band: Band) -> str:
    condition = band.condition
    if isinstance(condition, Among):
        return condition.levels[0] if condition.inside else "other or blank"
    return segment_words.values_words(condition).replace(segment_words.BEFORE, "")


def _uplift_by_group(
    x_title: str,
    groups: Sequence[str],
    who: Sequence[str],
    uplifts: Sequence[Mapping[str, Estimate | None]],
    eval_rows: Experiment,
) -> go.Figure:
    """`groups` are the axis's labels, already escaped."""
    scale, unit = (100, " (pts)") if eval_rows.outcome.is_yes_no else (1, "")
    figure = new_figure(x_title, f"Change in “{eval_rows.outcome.name}”{unit}", height=340)
    for arm, offer in enumerate(eval_rows.offers, start=1):
        known = {place: each for place, own in enumerate(uplifts) if (each := own[offer])}
        changes = [
            segment_words.in_file_direction(e, eval_rows).times(scale) for e in known.values()
        ]
        style, nudge = arm_style(arm), 0.5 * (arm / len(eval_rows.arm_names) - 0.5)
        figure.add_scatter(
            x=[place + nudge for place in known],
            y=[change.value for change in changes],
            mode="markers",
            name=label(offer),
            marker={"color": style.colour, "symbol": style.marker, "size": 10},
            error_y=whiskers(changes, style.colour),
            hovertext=[
                label(f"{offer}: {segment_words.uplift_words(each, eval_rows)}")
                + f"<br>{label(who[place])}"
                for place, each in known.items()
            ],
            hoverinfo="text",
        )
    places = list(range(len(groups)))
    figure.update_xaxes(
        tickvals=places, ticktext=groups, range=[-0.5, len(groups) - 0.5], zeroline=False
    )
    return figure.update_yaxes(rangemode="tozero").update_layout(showlegend=True)
