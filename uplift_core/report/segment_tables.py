"""Segments, bands and importance as tables, and as `liftboard segments --json`."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from uplift_core.experiment import Experiment
from uplift_core.metrics.estimate import Estimate
from uplift_core.report import formats, segment_words
from uplift_core.report.tables import UNKNOWN, Quantity, ReportTable, Row
from uplift_core.study.segments.effects import Band
from uplift_core.study.segments.importance import Importance
from uplift_core.study.segments.summary import Segmentation


def segments_table(found: Segmentation, eval_rows: Experiment) -> ReportTable:
    rows: list[Row] = [
        {
            "Segment": str(number),
            "Who": segment_words.rule_words(segment.rule),
            "Size": Quantity.share(segment.share, decimals=0),
            "Give": segment_words.offer_words(segment, eval_rows),
            **_uplift_cells(segment.uplift, eval_rows),
        }
        for number, segment in enumerate(found.segments, start=1)
    ]
    return ReportTable("Segments", rows, partial(segment_words.change_words, eval_rows=eval_rows))


def bands_table(bands: list[Band], eval_rows: Experiment) -> ReportTable:
    rows: list[Row] = [
        {
            "Who": segment_words.condition_words(band.condition),
            "Size": Quantity.share(band.share),
            **_uplift_cells(band.uplift, eval_rows),
        }
        for band in bands
    ]
    write = partial(segment_words.change_words, eval_rows=eval_rows)
    return ReportTable("Uplift by feature", rows, write)


def importance_table(importance: Importance) -> ReportTable:
    rows: list[Row] = [
        {"Feature": name, "Importance": each, "Beyond noise": "Yes" if each.low > 0 else "No"}
        for name, each in importance.relative.items()
    ]
    return ReportTable("Importance", rows, formats.percent_estimate)


def rules_json(found: Segmentation, eval_rows: Experiment) -> list[dict[str, Any]]:
    return [
        {
            "rule": segment_words.rule_words(segment.rule),
            "share": segment.share,
            "offer": segment.offer,
            "close_call": segment.close_call,
            "uplift": {
                offer: each and asdict(segment_words.in_file_direction(each, eval_rows))
                for offer, each in segment.uplift.items()
            },
        }
        for segment in found.segments
    ]


def segments_json(
    found: Segmentation, importance: Importance, eval_rows: Experiment, sql: str
) -> dict[str, Any]:
    return {
        "confirmed": found.confirmed,
        "better": eval_rows.outcome.better,
        "findings": segment_words.findings(found, eval_rows),
        "segments": rules_json(found, eval_rows),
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
        f"Uplift of {offer}": segment_words.in_file_direction(each or UNKNOWN, eval_rows)
        for offer, each in uplift.items()
    }
