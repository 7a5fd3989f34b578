"""The comparison of models in words, tables and JSON. They hold users' text."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

import pandas as pd

from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.metrics.percentiles import uplift_at_top, uplift_by_percentile
from uplift_core.metrics.qini import QiniResult
from uplift_core.report import formats
from uplift_core.report.ab_result import PER_CUSTOMERS
from uplift_core.report.outcome_words import OutcomeWords, arm_words, in_a_sentence
from uplift_core.report.tables import UNKNOWN, Quantity, ReportTable, Row, Writer, as_numbers
from uplift_core.study.comparison import TOP_SHARE, Comparison
from uplift_core.study.study import ForestReport

QINI = "Qini value"
CURVE_TITLES = {"qini": "Qini", "gain": "Gain", "lift": "Lift"}
WITH_OFFER, WITH_CONTROL = "With the offer", "With the control"
LONGEST_IN_A_NAME = 50
AREAS = {"auuc": "AUUC", "normalised": "Normalised", "random": "Random", "aecu": "AECU"}


def comparison_headline(comparison: Comparison) -> str:
    best, offer = comparison.standings[0], arm_words(comparison.study.arm_names, comparison.offer)
    title = comparison.title(best.name)
    if len(comparison.standings) == 1:
        found = "ranks better than" if best.beats_random else "cannot be shown to beat"
        return f"For {offer}, {title} {found} random."
    if best.beats_random:
        return f"For {offer}, {title} ranks best, and its lead over random is more than luck."
    if any(standing.beats_random for standing in comparison.standings):
        return f"For {offer}, {title} ranks best, but its lead over random could be luck."
    return f"For {offer}, no model can be shown to rank better than random."


def comparison_explanation(comparison: Comparison) -> str:
    found = ["Customers may respond alike, or this test may be too small to tell."]
    if any(standing.beats_random for standing in comparison.standings):
        found = [_top_against_random(comparison), _rivals(comparison)]
    return " ".join(filter(None, [*found, OutcomeWords.of(comparison.study.eval_rows).direction]))


def comparison_text(comparison: Comparison) -> str:
    return f"{comparison_headline(comparison)} {comparison_explanation(comparison)}"


def why_not_calibrated(comparison: Comparison, model: str) -> str:
    if comparison.scores_are_uplift(model):
        return ""
    kind = "are in money" if comparison.scores_are_money(model) else "only give an order"
    return f"This model's scores {kind}, so they cannot be held against the uplift."


def download_of(
    comparison: Comparison, title: str, table: pd.DataFrame, model: str | None = None
) -> tuple[str, pd.DataFrame]:
    """A name and a table that both say whose figures they are, since they will be read apart."""
    about = {"Offer": comparison.offer} | ({"Model": comparison.title(model)} if model else {})
    name = " - ".join([title, *(each[:LONGEST_IN_A_NAME] for each in about.values())])
    return name, table.assign(**about)[[*about, *table]]


def _top_against_random(comparison: Comparison) -> str:
    top, overall = comparison.top_and_overall
    if top is None or overall is None:
        return ""
    test = comparison.study.eval_rows
    verb = "cut" if test.outcome.lower_is_better else "raised"
    gained = top.times(PER_CUSTOMERS)
    write = formats.number_like(max(abs(gained.low), abs(gained.high)))
    return (
        f"Among the {formats.percent(TOP_SHARE, decimals=0)} of customers that "
        f"{comparison.title(comparison.standings[0].name)} puts first, the offer {verb} "
        f"“{test.outcome.name}” by {formats.with_interval(gained, write)} for every "
        f"{PER_CUSTOMERS:,} customers. Picking at random gives "
        f"{write(overall.value * PER_CUSTOMERS)}."
    )


def _rivals(comparison: Comparison) -> str:
    best, *rest = comparison.standings
    tied = [comparison.title(standing.name) for standing in rest if standing.tied_with_best]
    if not tied:
        return "Every other model is clearly behind." if rest else ""
    return f"This test cannot tell {comparison.title(best.name)} from {in_a_sentence(tied, 'or')}."


def _table(
    comparison: Comparison, title: str, rows: Sequence[Row], model: str | None = None
) -> ReportTable:
    name, numbers = download_of(comparison, title, as_numbers(rows), model)
    return ReportTable(name, rows, detailed=numbers)


def standings_table(comparison: Comparison, outdated: Collection[str]) -> ReportTable:
    """Best first."""
    rows = [
        _standing_row(model_label(comparison, standing.name, outdated), standing)
        for standing in comparison.standings
    ]
    return _table(comparison, "Qini values", rows)


def models_table(standings: dict[str, list[QiniResult]]) -> ReportTable:
    """The standings of all offers, with each model by its name in the plan."""
    rows: list[Row] = [
        {"Offer": offer, **_standing_row(standing.name, standing)}
        for offer, own in standings.items()
        for standing in own
    ]
    return ReportTable("Qini values", rows)


def _standing_row(model: str, standing: QiniResult) -> Row:
    unproven = "No, worse" if standing.qini.high < 0 else "Too close to call"
    not_best = "Too close to call" if standing.tied_with_best else "No, behind"
    return {
        "Model": model,
        QINI: standing.qini,
        "Better than random?": "Yes" if standing.beats_random else unproven,
        "Against the best": UNKNOWN if standing.is_best else standing.against_best,
        "As good as the best?": "The best here" if standing.is_best else not_best,
    }


def model_label(comparison: Comparison, name: str, outdated: Collection[str]) -> str:
    return comparison.title(name) + (" (out of date)" if name in outdated else "")


def areas_table(comparison: Comparison, curve: str) -> ReportTable:
    """A row for each model, best first."""
    areas = pd.DataFrame(
        {each.name: comparison.areas[each.name].loc[curve] for each in comparison.standings}
    ).T
    write = {area: formats.number_like(areas[area].abs().max()) for area in AREAS}
    rows: list[Row] = [
        {"Model": comparison.title(name)}
        | {
            title: Quantity(own[area], write[area](own[area]), is_key=area == "aecu")
            for area, title in AREAS.items()
        }
        for name, own in areas.iterrows()
    ]
    return _table(comparison, f"{CURVE_TITLES[curve]} AUUC", rows)


def tree_sizes(forest: ForestReport) -> pd.DataFrame:
    return pd.DataFrame(
        {"Each tree": part, "Least": min(each), "Mean": fmean(each), "Most": max(each)}
        for part, each in (("Depth", forest.depths), ("Leaves", forest.leaves))
    )


def sklift_table(comparison: Comparison) -> ReportTable:
    """Empty unless the outcome is yes or no."""

    def score(value: float) -> Quantity:
        return Quantity(value, formats.number(value, decimals=4))

    rows: list[Row] = [
        {
            "Model": comparison.title(standing.name),
            "scikit-uplift's Qini score": score(scores.qini_auc_score),
            "scikit-uplift's uplift score": score(scores.uplift_auc_score),
        }
        for standing in comparison.standings
        if (scores := comparison.sklift[standing.name])
    ]
    return _table(comparison, "scikit-uplift scores", rows)


def bin_labels(bins: pd.DataFrame) -> list[str]:
    """`bins` is from `uplift_by_percentile`."""
    decimals = 0 if (bins["share_to"] - bins["share_from"]).min() >= 0.02 else 2
    return [
        f"{100 * start:.{decimals}f}–{100 * end:.{decimals}f}%" + (" (lacks an arm)" * lacks_arm)
        for start, end, lacks_arm in bins[["share_from", "share_to", "lacks_arm"]].to_numpy(object)
    ]


def bin_estimates(bins: pd.DataFrame, name: str) -> list[Estimate]:
    return [Estimate(*ends) for ends in bins[[name, f"{name}_low", f"{name}_high"]].to_numpy()]


def percentile_table(comparison: Comparison, model: str, bins: pd.DataFrame) -> ReportTable:
    test = comparison.study.eval_rows
    columns = {
        "Ranked": bin_labels(bins),
        "Offer rows": bins["treated_rows"].tolist(),
        "Control rows": bins["control_rows"].tolist(),
        WITH_OFFER: [_as_in_file(test, rate) for rate in bin_estimates(bins, "treated_rate")],
        WITH_CONTROL: [_as_in_file(test, rate) for rate in bin_estimates(bins, "control_rate")],
        OutcomeWords.of(test).uplift: bin_estimates(bins, "uplift"),
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    table = _table(comparison, "Uplift by percentile", rows, model)
    mean = formats.percent_estimate if test.outcome.is_yes_no else formats.number_estimate
    levels = {WITH_OFFER: mean, WITH_CONTROL: mean}
    return replace(table, write=uplift_writer(test), by_column=levels)


def top_table(comparison: Comparison, share: float, outdated: Collection[str]) -> ReportTable:
    test = comparison.study.eval_rows
    uplift = OutcomeWords.of(test).uplift
    rows: list[Row] = [
        {
            "Model": model_label(comparison, standing.name, outdated),
            uplift: uplift_at_top(comparison.rankings[standing.name], share) or UNKNOWN,
        }
        for standing in comparison.standings
    ]
    table = _table(comparison, f"Uplift in the top {100 * share:g}%", rows)
    return replace(table, write=uplift_writer(test))


def uplift_writer(test: Experiment) -> Writer:
    return formats.points_estimate if test.outcome.is_yes_no else formats.number_estimate


def _as_in_file(test: Experiment, mean: Estimate) -> Estimate:
    return mean.times(test.outcome.sign).plus(test.outcome.offset)


def comparison_json(
    comparison: Comparison, outdated: Collection[str], top: float, bins: int
) -> dict[str, Any]:
    models = []
    for standing in comparison.standings:
        name, ranking = standing.name, comparison.rankings[standing.name]
        at_top, sklift = uplift_at_top(ranking, top), comparison.sklift[name]
        lines = comparison.lines[name]
        others = (other for other in comparison.rankings if other != name)
        models.append(
            {
                **asdict(standing),
                "beats_random": standing.beats_random,
                "tied_with_best": standing.tied_with_best,
                "outdated": name in outdated,
                "auuc": _with_nulls(comparison.areas[name]).to_dict("index"),
                "uplift_at_top": asdict(at_top) if at_top else None,
                "overlap_at_top": {other: comparison.overlap(name, other, top) for other in others},
                "sklift": asdict(sklift) if sklift else None,
                "percentiles": _with_nulls(uplift_by_percentile(ranking, bins)).to_dict("records"),
                "curves": {curve: _with_nulls(lines[curve].raw).to_dict("list") for curve in lines},
            }
        )
    text = comparison_text(comparison)
    return {"offer": comparison.offer, "text": text, "top": top, "models": models}


def _with_nulls(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).where(frame.notna(), None)
