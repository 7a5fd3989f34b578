"""Which of a project's models ranks customers best for an offer, and whether that is luck."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.metrics.curves import NO_CLEAR_EFFECT
from uplift_core.metrics.percentiles import score_histogram, uplift_by_percentile
from uplift_core.reading.names import require
from uplift_core.report import comparison as report
from uplift_core.report import comparison_figures as figures
from uplift_core.report.tables import ReportTable
from uplift_core.store.choices import read_economics
from uplift_core.store.project import Project
from uplift_core.store.runs import Run, require_run
from uplift_core.study.comparison import TOP_SHARE, Comparison


@dataclass(frozen=True)
class Compared:
    """A `model` is a name in the plan. Those that are `outdated` learned from other costs."""

    comparison: Comparison
    outdated: list[str]

    @classmethod
    def of(cls, run: Run, offer: str, outdated: list[str]) -> "Compared":
        study = run.study
        arm = study.arm_names.index(require(offer, study.eval_rows.offers, "offer"))
        return cls(Comparison(study, arm, run.dataset.is_demo), outdated)

    @property
    def best(self) -> str:
        return self.comparison.standings[0].name

    @property
    def text(self) -> str:
        return report.comparison_text(self.comparison)

    @property
    def why_not_normalised(self) -> str:
        return "" if self.comparison.can_normalise else NO_CLEAR_EFFECT

    def standings(self) -> ReportTable:
        return report.standings_table(self.comparison, self.outdated)

    def areas(self, curve: str = "qini") -> ReportTable:
        return report.areas_table(self.comparison, require(curve, report.CURVE_TITLES, "curve"))

    def top(self, share: float = TOP_SHARE) -> ReportTable:
        return report.top_table(self.comparison, share, self.outdated)

    def percentiles(self, model: str, groups: int = 10) -> ReportTable:
        return report.percentile_table(self.comparison, model, self.bins(model, groups))

    def bins(self, model: str, groups: int = 10) -> pd.DataFrame:
        rankings = self.comparison.rankings
        return uplift_by_percentile(rankings[require(model, rankings, "model")], groups)

    def histogram(self, model: str) -> pd.DataFrame:
        rankings = self.comparison.rankings
        return score_histogram(rankings[require(model, rankings, "model")].score)

    def curve_chart(
        self,
        curve: str = "qini",
        normalised: bool = False,
        all_bands: bool = False,
        ceiling: bool = False,
    ) -> Figure:
        curve = require(curve, report.CURVE_TITLES, "curve")
        bands = self.comparison.rankings if all_bands else None
        return figures.curve_chart(self.comparison, curve, normalised, bands, ceiling)

    def percentile_chart(self, model: str, groups: int = 10) -> Figure:
        return figures.percentile_chart(self.comparison, model, self.bins(model, groups))

    def histogram_chart(self, model: str) -> Figure:
        return figures.histogram_chart(self.comparison, model, self.histogram(model))

    def calibration_chart(self, model: str) -> Figure:
        bins = self.bins(model)
        if reason := report.why_not_calibrated(self.comparison, model):
            raise InputError(reason)
        return figures.calibration_chart(self.comparison, model, bins)

    def forest_chart(self, model: str) -> Figure:
        study = self.comparison.study
        forest = study.forests[require(model, study.forests, "forest")]
        return figures.forest_history_chart(forest, study.arm_names)

    def to_json(self, top: float = TOP_SHARE, bins: int = 10) -> dict[str, Any]:
        return report.comparison_json(self.comparison, self.outdated, top, bins)

    def paragraphs(self, draw: Callable[[pd.DataFrame], str], top: float) -> list[str]:
        """As plain text, in which `draw` lays out a table. Some may be empty."""
        curves = report.CURVE_TITLES.items()
        return [
            self.text,
            draw(self.standings().text),
            *(f"{title} curve\n{draw(self.areas(curve).text)}" for curve, title in curves),
            self.why_not_normalised,
            f"Observed in the top {100 * top:g}%\n{draw(self.top(top).text)}",
        ]


def compare(
    project: Project,
    offer: str | None = None,
    run: Run | None = None,
    economics: Economics | None = None,
) -> Compared:
    """What is not given is the project's own, and its first offer."""
    run = run or require_run(project)
    study = run.study
    offer = study.eval_rows.offers[0] if offer is None else offer
    compared = Compared.of(run, offer, study.outdated_models(economics or read_economics(project)))
    if not any(spec.entry.has_curve for spec in study.plan.models):
        raise InputError("None of this project's models ranks customers. Train one that does.")
    return compared
