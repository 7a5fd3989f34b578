"""Who responds and who is put off: a few rules, and the features that drive the uplift."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from uplift_core.data.send_day import TODAY, SendDay
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.reading.names import require
from uplift_core.report import segment_tables, segment_words
from uplift_core.report.segment_figures import importance_figure, profile_figure, segments_figure
from uplift_core.report.segment_sql import case_expression
from uplift_core.report.sql_dialects import DIALECTS, STANDARD
from uplift_core.report.tables import ReportTable
from uplift_core.store.audience_answers import send_day_of_test
from uplift_core.store.project import Project
from uplift_core.store.runs import Run
from uplift_core.study.segments.effects import Band, uplift_along
from uplift_core.study.segments.importance import Importance, uplift_importance
from uplift_core.study.segments.summary import Finding, Segmentation, find_segments
from uplift_core.workflow.decide import Decided, Targeting, decide

__all__ = ["TODAY", "Drivers", "Finding", "Segmented", "SendDay"]


@dataclass(frozen=True, eq=False)
class Drivers:
    """How the uplift depends on each feature. Costs have no part in it."""

    run: Run
    _bands: dict[tuple[str, SendDay | None], list[Band]] = field(default_factory=dict)

    @cached_property
    def importance(self) -> Importance:
        return uplift_importance(self.run.study, self.run.scorer)

    def bands(self, feature: str, sent: SendDay | None) -> list[Band]:
        feature = require(feature, self.run.study.eval_rows.features, "feature")
        if (feature, sent) not in self._bands:
            self._bands[feature, sent] = uplift_along(self.run.study, feature, sent)
        return self._bands[feature, sent]


@dataclass(frozen=True, eq=False)
class Segmented:
    """Dates count as days before `sent`. Rules are findings only if `found.confirmed`."""

    decided: Decided
    sent: SendDay | None
    drivers: Drivers

    @property
    def test(self) -> Experiment:
        return self.decided.run.study.eval_rows

    @cached_property
    def found(self) -> Segmentation:
        return find_segments(self.decided.decision.dr_scores).counted_from(self.sent)

    @property
    def findings(self) -> list[str]:
        return segment_words.findings(self.found, self.test)

    @property
    def rules(self) -> ReportTable:
        return segment_tables.segments_table(self.found, self.test)

    @property
    def importance_table(self) -> ReportTable:
        return segment_tables.importance_table(self.drivers.importance)

    def profile(self, feature: str) -> ReportTable:
        return segment_tables.bands_table(self.drivers.bands(feature, self.sent), self.test)

    def rules_chart(self) -> Figure:
        return segments_figure(self.found, self.test)

    def importance_chart(self) -> Figure:
        return importance_figure(self.drivers.importance)

    def profile_chart(self, feature: str) -> Figure:
        return profile_figure(self.drivers.bands(feature, self.sent), self.test)

    def sql(self, dialect: str = STANDARD, sent: str | None = None) -> str:
        """`sent` is a date, or "today" for the day on which it runs; by default, the test's."""
        return case_expression(self.found, require(dialect, DIALECTS, "dialect"), sent)

    def segments_json(self) -> list[dict[str, Any]]:
        return segment_tables.rules_json(self.found, self.test)

    def to_json(self, dialect: str = STANDARD, sent: str | None = None) -> dict[str, Any]:
        sql = self.sql(dialect, sent)
        return segment_tables.segments_json(self.found, self.drivers.importance, self.test, sql)

    def paragraphs(self, draw: Callable[[pd.DataFrame], str]) -> list[str]:
        """As plain text, in which `draw` lays out a table. Some may be empty."""
        confirmed = self.found.confirmed
        return [
            "\n".join(self.findings),
            segment_words.basis_words(self.test, self.sent),
            draw(self.rules.text) if confirmed else "",
            draw(self.importance_table.text) if self.importance_table.rows else "",
            segment_words.method_words(self.found) if confirmed else "",
        ]


def segments(
    project: Project, run: Run | None = None, economics: Economics | None = None
) -> Segmented:
    """What is not given is the project's own."""
    decided = decide(project, run, economics, Targeting())
    return Segmented(decided, send_day_of_test(project, decided.run), Drivers(decided.run))
