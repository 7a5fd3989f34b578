"""One look for each offer and model, on every chart.

Models and offers share no colour. The models' hues follow Okabe and Ito's colour-blind safe set.
All are of mid lightness, to show on light and dark, and dashes and markers repeat what they say.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uplift_core.models.catalogue import CATALOGUE
from uplift_core.study.plan import EVERYONE, Plan

if TYPE_CHECKING:
    from uplift_core.study.study import Study

MODEL_COLOURS = (
    "#2F7ED8",
    "#E08A00",
    "#009E73",
    "#CC6FA5",
    "#D55E00",
    "#A8705A",
    "#6670B0",
    "#CDB03A",
)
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


# Control, and baselines such as random targeting.
CONTROL = Style(GREY, "dot", "circle-open")


def model_style(plan: Plan, name: str) -> Style:
    """The catalogue's first models own a colour each. The rest take those that a plan leaves."""
    owners, names = list(CATALOGUE)[: len(MODEL_COLOURS)], [spec.name for spec in plan.models]
    if name in owners:
        return _style(MODEL_COLOURS, owners.index(name))
    vacant = [place for place, owner in enumerate(owners) if owner not in names][::-1]
    places = [*vacant, *range(len(owners), len(owners) + len(names))]
    others = [other for other in names if other not in owners]
    return _style(MODEL_COLOURS, places[others.index(name)])


def arm_style(arm: int) -> Style:
    return CONTROL if arm == 0 else _style(OFFER_COLOURS, arm - 1)


def policy_style(study: "Study", name: str) -> Style:
    """A model's policy looks like the model, and an offer to everyone like the offer."""
    if name.startswith(EVERYONE):
        return arm_style(study.arm_names.index(name.removeprefix(EVERYONE)))
    is_model = any(spec.name == name for spec in study.plan.models)
    return model_style(study.plan, name) if is_model else CONTROL


def _style(colours: tuple[str, ...], position: int) -> Style:
    return Style(
        colours[position % len(colours)],
        DASHES[position % len(DASHES)],
        MARKERS[position % len(MARKERS)],
    )
