"""What was observed along one model's ranking, in the file's own direction."""

from collections.abc import Collection

import pandas as pd

from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.percentiles import uplift_at_top
from uplift_core.report import formats
from uplift_core.report.comparison import model_label
from uplift_core.report.estimate_columns import UNKNOWN, Row, Writer, as_text
from uplift_core.report.outcome_words import OutcomeWords
from uplift_core.study.comparison import Comparison

WITH_OFFER, WITH_CONTROL = "With the offer", "With the control"


def bin_labels(bins: pd.DataFrame) -> list[str]:
    """`bins` is from `uplift_by_percentile`."""
    decimals = 0 if (bins["share_to"] - bins["share_from"]).min() >= 0.02 else 2
    return [
        f"{100 * start:.{decimals}f}–{100 * end:.{decimals}f}%" + (" (lacks an arm)" * lacks_arm)
        for start, end, lacks_arm in bins[["share_from", "share_to", "lacks_arm"]].to_numpy(object)
    ]


def bin_estimates(bins: pd.DataFrame, name: str) -> list[Estimate]:
    return [Estimate(*ends) for ends in bins[[name, f"{name}_low", f"{name}_high"]].to_numpy()]


def percentile_rows(test: Experiment, bins: pd.DataFrame) -> list[Row]:
    columns = {
        "Ranked": bin_labels(bins),
        "Offer rows": bins["treated_rows"].tolist(),
        "Control rows": bins["control_rows"].tolist(),
        WITH_OFFER: [_as_in_file(test, rate) for rate in bin_estimates(bins, "treated_rate")],
        WITH_CONTROL: [_as_in_file(test, rate) for rate in bin_estimates(bins, "control_rate")],
        OutcomeWords.of(test).uplift: bin_estimates(bins, "uplift"),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def percentile_text(test: Experiment, rows: list[Row]) -> pd.DataFrame:
    mean = formats.percent_estimate if test.is_yes_no else formats.number_estimate
    return as_text(rows, uplift_writer(test), {WITH_OFFER: mean, WITH_CONTROL: mean})


def top_rows(comparison: Comparison, share: float, outdated: Collection[str]) -> list[Row]:
    uplift = OutcomeWords.of(comparison.study.eval_rows).uplift
    return [
        {
            "Model": model_label(comparison, standing.name, outdated),
            uplift: uplift_at_top(comparison.rankings[standing.name], share) or UNKNOWN,
        }
        for standing in comparison.standings
    ]


def uplift_writer(test: Experiment) -> Writer:
    return formats.points_estimate if test.is_yes_no else formats.number_estimate


def _as_in_file(test: Experiment, mean: Estimate) -> Estimate:
    return mean.times(-1).plus(1 if test.is_yes_no else 0) if test.lower_is_better else mean
