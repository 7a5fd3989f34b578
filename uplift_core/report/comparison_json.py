"""One offer's comparison, as `liftboard compare --json` prints it. What is unknown is null."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

import pandas as pd

from uplift_core.metrics.percentiles import uplift_at_top, uplift_by_percentile
from uplift_core.report.comparison import comparison_explanation, comparison_headline
from uplift_core.study.comparison import Comparison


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
    text = f"{comparison_headline(comparison)} {comparison_explanation(comparison)}"
    return {"offer": comparison.offer, "text": text, "top": top, "models": models}


def _with_nulls(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).where(frame.notna(), None)
