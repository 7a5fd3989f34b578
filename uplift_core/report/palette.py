"""One look for each offer and model, on every chart.

The hues follow Okabe and Ito's and Paul Tol's colour-blind safe sets, moved toward mid lightness
so that they show on light and dark backgrounds. Dashes and markers repeat what the colours say.
"""

from dataclasses import dataclass

COLOURS = ("#2F7ED8", "#E08A00", "#009E73", "#CC6FA5", "#D55E00", "#45AEDC", "#8E6BD9", "#999933")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
MARKERS = ("circle", "square", "diamond", "triangle-up", "cross", "star", "triangle-down")
GREY = "#8A919E"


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


def series_style(position: int) -> Style:
    """Give a model its place in the catalogue, not in the chart, so that it never changes look."""
    return Style(
        COLOURS[position % len(COLOURS)],
        DASHES[position % len(DASHES)],
        MARKERS[position % len(MARKERS)],
    )


def arm_style(arm: int) -> Style:
    return CONTROL if arm == 0 else series_style(arm - 1)
