"""A random sample from every partition, which settles roles, checks and how columns are read."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from uplift_core.data.audience import row_numbers
from uplift_core.data.prepare import Prepared
from uplift_core.data.summary import Check, Summary
from uplift_core.distributed.workers import Stage, Workers
from uplift_core.errors import InputError
from uplift_core.models.catalogue import ModelSpec
from uplift_core.parallel import Progress
from uplift_core.randomness import random_stream
from uplift_core.reading import files
from uplift_core.reading.grid import Block
from uplift_core.reading.names import require
from uplift_core.reading.partitions import Partition, Partitioned, list_partitions
from uplift_core.reading.source import Source
from uplift_core.reading.table import Table, typed_table
from uplift_core.study.plan import Plan

# What a project that holds a sample trains, since only the forest trains on a cluster.
FOREST_PLAN = Plan((ModelSpec("forest", "forest"),), split="holdout")
SAMPLE_ROWS = 250_000
MOST_SAMPLE_CELLS = 20_000_000
SAMPLING_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Sampled:
    """`table.lines` are the rows' places in the `whole`, from 1. With none, the table is all."""

    table: Table
    whole: Partitioned | None = None

    def marked(self, prepared: Prepared) -> Prepared:
        """What was prepared from the table, now saying that it is a sample."""
        experiment, summary = prepared.experiment, prepared.summary
        if self.whole and summary.id_column is None:
            places = self.table.lines[experiment.ids.to_numpy() - 1] - 1
            experiment = replace(experiment, ids=row_numbers(places))
        return Prepared(experiment, self.noted_in(summary))

    def noted_in(self, summary: Summary) -> Summary:
        if self.whole is None or len(self.table) == self.whole.rows:
            return summary
        message = (
            f"The table of the arms and the checks come from a random {len(self.table):,} of the "
            f"{self.whole.rows:,} rows. Training reads them all."
        )
        return replace(summary, checks=(*summary.checks, Check("Sample", "warning", message)))


def shared_partitions(workers: Workers, source: Source) -> list[Partition]:
    is_parquet = files.file_format(source.parts[0]) in ("parquet", "partitions")
    if not is_parquet or source.stacked or source.features:
        raise InputError(
            "A cluster reads one table, kept as a folder of Parquet files. Export it that way, "
            "or leave out --scheduler."
        )
    if source.sample < 1:
        raise InputError("A cluster reads every row. Leave out the sample, or --scheduler.")
    workers.require_shared(Path(source.path).resolve())
    return list_partitions(source.path)


def draw_sample(
    workers: Workers, source: Source, progress: Progress, rows: int = SAMPLE_ROWS
) -> Sampled:
    partitions = shared_partitions(workers, source)
    first, whole = partitions[0].grid(), Partitioned.of(partitions)
    for override in source.overrides:
        require(override.column, first.names)
    share = bounded_rows(rows, len(first.names)) / whole.rows
    stage = Stage(progress, "Drawing a sample", 0.0, SAMPLING_SHARE)
    sample = Block.concatenate(workers.map(partial(_draw, share), partitions, stage))
    grid = replace(first, blocks=lambda: iter([sample]))
    return Sampled(typed_table(grid, source.overrides), whole)


def bounded_rows(rows: int, columns: int) -> int:
    return min(rows, MOST_SAMPLE_CELLS // columns)


def _draw(share: float, partition: Partition) -> Block:
    rng = random_stream("first sample", partition.start)
    drawn = []
    for block in partition.grid().blocks():
        rows = np.flatnonzero(rng.random(len(block)) < share)
        drawn.append(Block([cells.take(rows) for cells in block.columns], block.lines[rows]))
    return Block.concatenate(drawn)
