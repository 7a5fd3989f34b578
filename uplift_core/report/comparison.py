"""The comparison of models in words and tables. They hold users' text."""

from collections.abc import Collection
from statistics import fmean

import pandas as pd

from uplift_core.metrics.qini import QiniResult
from uplift_core.report import formats
from uplift_core.report.ab_result import PER_CUSTOMERS
from uplift_core.report.estimate_columns import UNKNOWN, Row
from uplift_core.report.outcome_words import OutcomeWords, arm_words, in_a_sentence
from uplift_core.study.comparison import TOP_SHARE, Comparison
from uplift_core.study.forest_report import ForestReport

QINI, BEHIND = "Qini value", "Against the best"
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
    verb = "cut" if test.lower_is_better else "raised"
    gained = top.times(PER_CUSTOMERS)
    write = formats.number_like(max(abs(gained.low), abs(gained.high)))
    return (
        f"Among the {formats.percent(TOP_SHARE, decimals=0)} of customers that "
        f"{comparison.title(comparison.standings[0].name)} puts first, the offer {verb} "
        f"“{test.outcome_name}” by {formats.with_interval(gained, write)} for every "
        f"{PER_CUSTOMERS:,} customers. Picking at random gives "
        f"{write(overall.value * PER_CUSTOMERS)}."
    )


def _rivals(comparison: Comparison) -> str:
    best, *rest = comparison.standings
    tied = [comparison.title(standing.name) for standing in rest if standing.tied_with_best]
    if not tied:
        return "Every other model is clearly behind." if rest else ""
    return f"This test cannot tell {comparison.title(best.name)} from {in_a_sentence(tied, 'or')}."


def standing_rows(comparison: Comparison, outdated: Collection[str]) -> list[Row]:
    """Best first."""
    return [
        {
            "Model": model_label(comparison, standing.name, outdated),
            QINI: standing.qini,
            "Better than random?": against_random(standing),
            BEHIND: UNKNOWN if standing.is_best else standing.against_best,
            "As good as the best?": against_best(standing),
        }
        for standing in comparison.standings
    ]


def model_label(comparison: Comparison, name: str, outdated: Collection[str]) -> str:
    return comparison.title(name) + (" (out of date)" if name in outdated else "")


def against_random(standing: QiniResult) -> str:
    if standing.beats_random:
        return "Yes"
    return "No, worse" if standing.qini.high < 0 else "Too close to call"


def against_best(standing: QiniResult) -> str:
    if standing.is_best:
        return "The best here"
    return "Too close to call" if standing.tied_with_best else "No, behind"


def auuc_numbers(comparison: Comparison, curve: str) -> pd.DataFrame:
    """A row for each model, best first."""
    return pd.DataFrame(
        {"Model": comparison.title(standing.name)}
        | dict(comparison.areas[standing.name].loc[curve, list(AREAS)].rename(AREAS))
        for standing in comparison.standings
    )


def auuc_text(comparison: Comparison, curve: str) -> pd.DataFrame:
    table = auuc_numbers(comparison, curve)
    for name in AREAS.values():
        table[name] = table[name].map(formats.number_like(table[name].abs().max()))
    return table


def tree_sizes(forest: ForestReport) -> pd.DataFrame:
    return pd.DataFrame(
        {"Each tree": part, "Least": min(each), "Mean": fmean(each), "Most": max(each)}
        for part, each in (("Depth", forest.depths), ("Leaves", forest.leaves))
    )


def sklift_numbers(comparison: Comparison) -> pd.DataFrame:
    """Empty unless the outcome is yes or no."""
    return pd.DataFrame(
        {
            "Model": comparison.title(standing.name),
            "scikit-uplift's Qini score": scores.qini_auc_score,
            "scikit-uplift's uplift score": scores.uplift_auc_score,
        }
        for standing in comparison.standings
        if (scores := comparison.sklift[standing.name])
    )
