"""Segments, bands and importance as rows for a table, and as `liftboard segments --json`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats, segment_words
from uplift_core.report.tables import UNKNOWN, Row
from uplift_core.study.segments.effects import Band
from uplift_core.study.segments.importance import Importance
from uplift_core.study.segments.summary import Segmentation


def segment_rows(found: Segmentation, eval_rows: Experiment) -> list[Row]:
    return [
        {
            "Segment": str(number),
            "Who": segment_words.rule_words(segment.rule),
            "Size": formats.percent(segment.share, decimals=0),
            "Give": segment_words.offer_words(segment, eval_rows),
            **_uplift_cells(segment.uplift, eval_rows),
        }
        for number, segment in enumerate(found.segments, start=1)
    ]


def band_rows(bands: list[Band], eval_rows: Experiment) -> list[Row]:
    return [
        {
            "Who": segment_words.condition_words(band.condition),
            "Size": formats.percent(band.share),
            **_uplift_cells(band.uplift, eval_rows),
        }
        for band in bands
    ]


def uplift_heading(offer: str) -> str:
    return f"Uplift of {offer}"


def importance_rows(importance: Importance) -> list[Row]:
    return [
        {"Feature": name, "Importance": each, "Beyond noise": "Yes" if each.low > 0 else "No"}
        for name, each in importance.relative.items()
    ]


def segments_json(
    found: Segmentation, importance: Importance, eval_rows: Experiment, sql: str
) -> dict[str, Any]:
    def changes(uplift: Mapping[str, Estimate | None]) -> dict[str, Any]:
        return {
            offer: each and asdict(segment_words.in_file_direction(each, eval_rows))
            for offer, each in uplift.items()
        }

    return {
        "confirmed": found.confirmed,
        "better": eval_rows.outcome.better,
        "findings": segment_words.findings(found, eval_rows),
        "segments": [
            {
                "rule": segment_words.rule_words(segment.rule),
                "share": segment.share,
                "offer": segment.offer,
                "close_call": segment.close_call,
                "uplift": changes(segment.uplift),
            }
            for segment in found.segments
        ],
        "importance": [
            {"feature": name, "importance": asdict(each), "beyond_noise": each.low > 0}
            for name, each in importance.relative.items()
        ],
        "sql": sql,
    }


def _uplift_cells(
    uplift: Mapping[str, Estimate | None], eval_rows: Experiment
) -> dict[str, Estimate]:
    return {
        uplift_heading(offer): segment_words.in_file_direction(each or UNKNOWN, eval_rows)
        for offer, each in uplift.items()
    }
