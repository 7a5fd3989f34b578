"""Scores a whole audience: a file, or the test's own customers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.campaign.id_forms import refuse_rounded
from uplift_core.campaign.request import ListRequest
from uplift_core.campaign.scoring import Scored, Scoring, write_part
from uplift_core.data.audience import Chunk, partition_chunks, read_chunks
from uplift_core.data.calendars import count_days, quantiles
from uplift_core.data.send_day import date_columns, with_moved_dates
from uplift_core.data.summary import Summary
from uplift_core.experiment import Experiment
from uplift_core.ids import id_text
from uplift_core.parallel import LOCAL, Executor, Progress, row_blocks
from uplift_core.reading.files import file_format
from uplift_core.reading.names import find, is_id_name, require
from uplift_core.reading.partitions import Partition, list_partitions
from uplift_core.reading.parts import open_parts
from uplift_core.reading.source import Reading, Source

MOST_CHUNK_ROWS = 250_000
MOST_CHUNK_CELLS = 5_000_000
COUNTED_ROWS = 100_000


@dataclass(frozen=True)
class AudienceFile:
    """With the test's `readings`, by which its features are read.

    gap       the days by which its dates are moved back, to the test's calendar
    factors   by column, what its numbers are multiplied by
    """

    source: Source
    id_column: str | None
    readings: Sequence[Reading]
    gap: int = 0
    factors: Mapping[str, float] = field(default_factory=dict)

    def chunks(
        self, columns: list[str], rows: int, partition: Partition | None = None
    ) -> Iterator[Chunk]:
        """Of the whole file, or of one partition of its folder."""
        how = self.readings, self.id_column, columns, rows
        if partition:
            return map(self._as_in_test, partition_chunks(partition, self.source.overrides, *how))
        return map(self._as_in_test, read_chunks(self.source, *how))

    def _as_in_test(self, chunk: Chunk) -> Chunk:
        dates = date_columns(self.readings, chunk.features) if self.gap else []
        features = with_moved_dates(chunk.features, dates, -self.gap)
        for name, factor in self.factors.items():
            if factor != 1:
                features[name] = (features[name].to_numpy(np.float64) * factor).astype(np.float32)
        return replace(chunk, features=features)


def audience_dates(file: AudienceFile, columns: list[str], executor: Executor) -> dict[str, Floats]:
    """In order, as a Calendar takes them. From every row, since a file may be sorted by date."""
    count, source = partial(_count_days, replace(file, id_column=None), columns), file.source
    if file_format(source.parts[0]) == "partitions" and not (source.stacked or source.features):
        counts = executor.total(count, list_partitions(source.path))
    else:
        counts = count(None)
    return dict(zip(columns, map(quantiles, counts), strict=True))


def _count_days(file: AudienceFile, columns: list[str], partition: Partition | None) -> Ints:
    """(columns, days)."""
    chunks = file.chunks(columns, COUNTED_ROWS, partition)
    counts = (
        np.array([count_days(c.features[name].to_numpy()) for name in columns]) for c in chunks
    )
    return np.asarray(sum(counts))


def audience_id(request: ListRequest, summary: Summary) -> str | None:
    """Where the test had no ID, the audience's is used if it plainly has one."""
    assert request.audience
    if request.id_column is None and summary.id_column:
        return summary.id_column
    names = open_parts(request.audience.parts).names
    if request.id_column is not None:
        return require(request.id_column, names) if request.id_column else None
    likely = [name for name in names if is_id_name(name) and not find(name, summary.features)]
    return likely[0] if len(likely) == 1 else None


def score_file(scoring: Scoring, file: AudienceFile, folder: Path, progress: Progress) -> Scored:
    chunks = file.chunks(scoring.columns, chunk_rows(scoring))
    for scored in accumulate(LOCAL.map(partial(score_chunk, scoring, folder), chunks)):
        # The length of the file is not known until it has been read.
        done = len(scored.parts)
        progress(done / (done + 8), f"Scored {scored.rows:,} customers")
    return scored


def score_chunk(scoring: Scoring, folder: Path, chunk: Chunk, n_jobs: int | None = None) -> Scored:
    on_ids = [note for note in chunk.notes if find(note.column or "", [str(chunk.ids.name)])]
    refuse_rounded(id_text(chunk.ids), "The audience", on_ids)
    customers = scoring.scorer.score(chunk.ids, chunk.features, n_jobs)
    return replace(write_part(scoring, customers, chunk.start, folder), notes=chunk.notes)


def score_test(scoring: Scoring, whole: Experiment, train_only: Ints, folder: Path) -> Scored:
    """By out-of-fold predictions, and by the all-rows models where there are none."""
    refuse_rounded(id_text(whole.ids), "The test")
    scored = write_part(scoring, scoring.dr_scores.study.out_of_fold, 0, folder)
    for block in row_blocks(len(train_only), chunk_rows(scoring)):
        rest = whole.take(train_only[block])
        scored += write_part(
            scoring, scoring.scorer.score(rest.ids, rest.columns), scored.rows, folder
        )
    return scored


def chunk_rows(scoring: Scoring) -> int:
    width = len(scoring.columns) + 2 * len(scoring.dr_scores.study.arm_names)
    return min(MOST_CHUNK_ROWS, MOST_CHUNK_CELLS // width)
