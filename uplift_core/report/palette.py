"""One look for each offer and model, on every chart.

Models and offers share no colour. All colours are of mid lightness, to show on light and dark.
No fourteen colours stay far apart under colour blindness, so models whose colours come closest
there have different dashes, and each has its own marker.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uplift_core.models.catalogue import CATALOGUE
from uplift_core.study.plan import EVERYONE, Plan

if TYPE_CHECKING:
    from uplift_core.study.study import Study

OFFER_COLOURS = (
    "#8B5CF6",
    "#12B5CB",
    "#D62F55",
    "#93B514",
    "#B23AA8",
    "#3B8132",
    "#F08A8A",
    "#0B7285",
)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
MARKERS = ("circle", "square", "diamond", "triangle-up", "cross", "star", "triangle-down")
GREY = "#8A919E"
# For what is neither a model, an offer nor the control: a feature, or a total.
SLATE = "#5E7391"


@dataclass(frozen=True)
class Style:
    """In plotly's terms."""

    colour: str
    dash: str
    marker: str

    def translucent(self, opacity: float = 0.15) -> str:
        """For the band of an interval."""
        red, green, blue = bytes.fromhex(self.colour.removeprefix("#"))
        return f"rgba({red},{green},{blue},{opacity})"


MODEL_STYLES = (
    Style("#2F7ED8", "solid", "circle"),
    Style("#E69F00", "dash", "square"),
    Style("#009E73", "dot", "diamond"),
    Style("#84454D", "dashdot", "triangle-up"),
    Style("#6A3ACD", "longdash", "cross"),
    Style("#BE177E", "dash", "star"),
    Style("#676700", "solid", "triangle-down"),
    Style("#8AC179", "dashdot", "x"),
    Style("#BC7007", "longdash", "pentagon"),
    Style("#F4556B", "dash", "hourglass"),
    Style("#0C6776", "dot", "bowtie"),
    Style("#D199D2", "longdash", "triangle-left"),
    Style("#9963AD", "dashdot", "triangle-right"),
    Style("#4FBCFE", "dash", "hexagram"),
)
# Control, and baselines such as random targeting.
CONTROL = Style(GREY, "dot", "circle-open")


def model_style(plan: Plan, name: str) -> Style:
    """Each of the catalogue's models owns a look. Their variants take those that a plan leaves."""
    owners, names = list(CATALOGUE)[: len(MODEL_STYLES)], [spec.name for spec in plan.models]
    if name in owners:
        return MODEL_STYLES[owners.index(name)]
    vacant = [
        style for style, owner in zip(MODEL_STYLES, owners, strict=False) if owner not in names
    ]
    place = [other for other in names if other not in owners].index(name)
    if place < len(vacant):
        return vacant[-1 - place]
    lap, place = divmod(place - len(vacant), len(MODEL_STYLES))
    reused = MODEL_STYLES[place]
    dash = DASHES[(DASHES.index(reused.dash) + lap + 1) % len(DASHES)]
    return Style(reused.colour, dash, f"{reused.marker}-open")


def arm_style(arm: int) -> Style:
    if arm == 0:
        return CONTROL
    looks = (OFFER_COLOURS, DASHES, MARKERS)
    return Style(*(each[(arm - 1) % len(each)] for each in looks))


def policy_style(study: "Study", name: str) -> Style:
    """A model's policy looks like the model, and an offer to everyone like the offer."""
    if name.startswith(EVERYONE):
        return arm_style(study.arm_names.index(name.removeprefix(EVERYONE)))
    is_model = any(spec.name == name for spec in study.plan.models)
    return model_style(study.plan, name) if is_model else CONTROL
