"""Scores an audience, and writes its list, on a cluster's workers."""

import secrets
import shutil
from dataclasses import dataclass, field
from functools import lru_cache, partial, reduce
from operator import add
from pathlib import Path

from uplift_core.campaign.audience import AudienceFile, chunk_rows, score_chunk
from uplift_core.campaign.request import Layout
from uplift_core.campaign.scoring import Scored, Scoring, policy_named
from uplift_core.distributed.sampling import shared_partitions
from uplift_core.distributed.workers import Stage, Workers, attempt_folder
from uplift_core.economics import Economics
from uplift_core.parallel import Progress
from uplift_core.reading.partitions import Partition
from uplift_core.report.exports import Export, Exporter, Stretch
from uplift_core.store.project import Generation
from uplift_core.store.runs import DiskModelStore, Run
from uplift_core.study.cross_fitting import load_scorer
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import models_needed


@dataclass(frozen=True)
class ScoringRecipe:
    """How a worker makes the Scoring for itself from the stored run, which is too large to send.

    It does so once for each `job`.
    """

    job: str
    run: Generation
    policy: str
    seed: int
    random_share: float
    economics: Economics = field(compare=False)


def score_partitions(
    workers: Workers,
    run: Run,
    scoring: Scoring,
    file: AudienceFile,
    folder: Path,
    progress: Progress,
) -> Scored:
    """In place of `score_file`."""
    partitions = shared_partitions(workers, file.source)
    workers.require_shared(folder)
    recipe = ScoringRecipe(
        job=secrets.token_hex(8),
        run=run.folder,
        policy=scoring.policy.name,
        seed=scoring.seed,
        random_share=scoring.random_share,
        economics=scoring.dr_scores.economics,
    )
    stage = Stage(progress, "Scoring the audience", 0, 1)
    return reduce(add, workers.map(partial(_score, recipe, file, folder), partitions, stage))


def _score(recipe: ScoringRecipe, file: AudienceFile, folder: Path, partition: Partition) -> Scored:
    scoring = _scoring(recipe)
    chunks = file.chunks(scoring.columns, chunk_rows(scoring), partition)
    return reduce(add, map(partial(score_chunk, scoring, attempt_folder(folder), n_jobs=1), chunks))


@lru_cache(maxsize=1)
def _scoring(recipe: ScoringRecipe) -> Scoring:
    run = Run(recipe.run)
    dr_scores = DRScores(run.study, recipe.economics)
    policy = policy_named(dr_scores, recipe.policy)
    # Not `run.scorer`, since the caller has checked these models.
    scorer = load_scorer(
        DiskModelStore(run.folder), run.study.arm_names, models_needed(dr_scores, policy)
    )
    return Scoring(dr_scores, policy, scorer, recipe.seed, recipe.random_share)


# Each stretch reads the whole ledger, so past this many threads more of them gain little.
MOST_THREADS = 32


def can_be_joined(layout: Layout) -> bool:
    return layout.content in ("list", "ids") and layout.suffix == ".csv" and not layout.max_rows


def export_list(workers: Workers, exporter: Exporter, folder: Path) -> Export:
    headers = exporter.write(folder, stretches=[])
    header_bytes = {ending: path.stat().st_size for ending, path in headers.files.items()}
    stretches = exporter.stretches(folder, min(workers.threads, MOST_THREADS))
    defused = headers.defused
    for written in workers.spread(partial(_write_stretch, exporter, folder), stretches):
        for ending, path in written.files.items():
            _move_to_end(path, header_bytes[ending], headers.files[ending])
        defused += written.defused - headers.defused
    return Export(headers.files, defused)


def _write_stretch(exporter: Exporter, folder: Path, stretch: Stretch) -> Export:
    return exporter.write(attempt_folder(folder), [stretch])


def _move_to_end(path: Path, skipped_bytes: int, destination: Path) -> None:
    with path.open("rb") as stretch, destination.open("ab") as whole:
        stretch.seek(skipped_bytes)
        shutil.copyfileobj(stretch, whole)
    path.unlink()
