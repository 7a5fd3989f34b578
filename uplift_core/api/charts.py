"""The dashboard's charts, as plotly figures."""

from typing import Literal

from plotly.graph_objects import Figure

from uplift_core.api import keywords as kw
from uplift_core.api.messages import naming_keywords
from uplift_core.api.results import ResultTables
from uplift_core.errors import InputError
from uplift_core.reading.names import require
from uplift_core.report import experiment_figures
from uplift_core.report.profit_figures import result_chart
from uplift_core.store.campaigns import open_campaign
from uplift_core.workflow.backtest import backtest
from uplift_core.workflow.compare import Compared, compare
from uplift_core.workflow.measure import last_measurement

Curve = Literal["qini", "gain", "lift"]


class Charts(ResultTables):
    """`offer` is by default the first, and `model` the one that ranks that offer best."""

    def plot_arms(self) -> Figure:
        """Each arm's mean outcome."""
        return experiment_figures.arm_means_chart(self._summary)

    def plot_differences(self) -> Figure:
        """Each offer against the control."""
        return experiment_figures.differences_chart(self._summary)

    def plot_balance(self) -> Figure:
        """How far each feature differs between the arms."""
        return experiment_figures.balance_chart(self._summary)

    def plot_overlap(self) -> Figure:
        """Each arm's propensities, where those vary."""
        if self._summary.overlap is None:
            raise InputError("Every customer had the same chances, so the arms overlap entirely.")
        return experiment_figures.overlap_chart(self._summary.overlap)

    def plot_qini(
        self,
        offer: str | None = None,
        *,
        curve: Curve = "qini",
        normalised: bool = False,
        all_bands: bool = False,
        ceiling: bool = False,
    ) -> Figure:
        """Every model's out-of-fold curve. `ceiling` adds that of a ranking with hindsight."""
        return self._compared(offer).curve_chart(curve, normalised, all_bands, ceiling)

    def plot_percentiles(
        self, offer: str | None = None, *, model: str | None = None, groups: int = 10
    ) -> Figure:
        """The observed uplift in each of so many groups, from the top of a model's list down."""
        if kw.whole_number("groups", groups) < 1:
            raise InputError("`groups` must be 1 or more.")
        compared = self._compared(offer)
        return compared.percentile_chart(model or compared.best, int(groups))

    def plot_scores(self, offer: str | None = None, *, model: str | None = None) -> Figure:
        """A histogram of a model's scores."""
        compared = self._compared(offer)
        return compared.histogram_chart(model or compared.best)

    def plot_calibration(self, offer: str | None = None, *, model: str | None = None) -> Figure:
        """Predicted uplift against observed."""
        compared = self._compared(offer)
        return compared.calibration_chart(model or compared.best)

    def plot_forest(self, model: str | None = None) -> Figure:
        """A forest's out-of-bag Qini value as it grew; by default the first forest's."""
        grown = [name for name, each in self._decided.run.study.forests.items() if each.qini]
        if not grown:
            raise InputError("No forest here has an out-of-bag history. Give models=['forest'].")
        return self._compared(None).forest_chart(require(model or grown[0], grown, "forest"))

    def plot_segments(self) -> Figure:
        """Each offer's uplift in each segment."""
        if not self._segmented.found.confirmed:
            raise InputError("No segments stand out, so a chart of them would show only chance.")
        return self._segmented.rules_chart()

    def plot_importance(self) -> Figure:
        """How much the uplift depends on each feature."""
        return self._segmented.importance_chart()

    def plot_feature(self, feature: str) -> Figure:
        """Each offer's observed uplift along one feature."""
        return self._segmented.profile_chart(kw.label(feature))

    def plot_policies(self) -> Figure:
        """The extra profit of each policy."""
        return self._decided.profit_chart()

    def plot_budget(self) -> Figure:
        """Profit against spend."""
        figure = self._decided.spend_chart()
        if figure is None:
            raise InputError("Nothing that is sent has a cost, so there is no spend to draw.")
        return figure

    @naming_keywords()
    def plot_backtest(self, date: str | None = None, periods: int | None = None) -> Figure:
        """The gain in each period of the column `date`, by models trained on the earlier ones.

        It trains those models, and the project keeps them as it does for `liftboard backtest`.
        """
        return backtest(self._project, date, periods).chart()

    def plot_result(self, campaign: str) -> Figure:
        """A measured campaign's result beside its forecast."""
        sent = open_campaign(self._project, campaign)
        result = last_measurement(sent)
        if result is None:
            raise InputError(f"The campaign {campaign!r} has not been measured yet.")
        return result_chart(sent.record, result)

    @property
    def _offers(self) -> tuple[str, ...]:
        return self._decided.run.study.eval_rows.offers

    def _compared(self, offer: str | None) -> Compared:
        return compare(self._project, kw.optional_label(offer), self._decided.run)
