"""Scores an audience's partitions on the workers, into the part files that a campaign reads."""

import secrets
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from uplift_core.campaign.audience import Scored, audience_id, chunk_rows, refuse_rounded_ids
from uplift_core.campaign.drift import Profile
from uplift_core.campaign.parts import Part, Scoring, write_part
from uplift_core.campaign.request import Request
from uplift_core.cluster.sampling import shared_partitions
from uplift_core.cluster.workers import Stage, Workers
from uplift_core.data.audience import ROW_NUMBER, partition_chunks
from uplift_core.data.notes import Note, merged
from uplift_core.data.reading.partitions import Partition
from uplift_core.data.source import Override
from uplift_core.data.summary import Summary
from uplift_core.economics import Economics
from uplift_core.project.runs import Run
from uplift_core.project.store import Generation
from uplift_core.study.accounts import Accounts
from uplift_core.study.policies import list_policies, model_policy, models_needed
from uplift_core.study.training import Progress


@dataclass(frozen=True)
class Recipe:
    """How a worker makes the Scoring for itself from the stored run, which is too large to send.

    It does so once for each `job`.
    """

    job: str
    run: Generation
    policy: str
    seed: int
    random_share: float
    economics: Economics = field(compare=False)
    columns: list[str] = field(compare=False)
    profile: Profile = field(compare=False)


@dataclass(frozen=True, eq=False)
class PartitionScorer:
    recipe: Recipe
    summary: Summary
    overrides: tuple[Override, ...]
    id_column: str | None
    folder: Path

    def score(self, partition: Partition) -> tuple[list[Part], tuple[Note, ...]]:
        scoring, readings = _scoring(self.recipe), self.summary.readings
        parts: list[Part] = []
        with TemporaryDirectory(dir=self.folder) as drafts:
            for chunk in partition_chunks(
                partition,
                self.overrides,
                readings,
                self.id_column,
                scoring.columns,
                chunk_rows(scoring),
            ):
                refuse_rounded_ids(chunk, self.id_column)
                start = parts[-1].place.stop if parts else partition.start
                customers = scoring.scorer.score(chunk.ids, chunk.features, n_jobs=1)
                parts.append(write_part(scoring, customers, start, Path(drafts)))
            for draft in list(Path(drafts).iterdir()):
                draft.replace(self.folder / draft.name)
        return [replace(part, path=self.folder / part.path.name) for part in parts], chunk.notes


def score_partitions(
    workers: Workers,
    run: Run,
    scoring: Scoring,
    request: Request,
    summary: Summary,
    folder: Path,
    progress: Progress,
) -> Scored:
    """In place of `score_file`."""
    assert request.audience
    partitions = shared_partitions(workers, request.audience)
    workers.require_shared(folder)
    recipe = Recipe(
        job=secrets.token_hex(8),
        run=run.folder,
        policy=scoring.policy.name,
        seed=scoring.seed,
        random_share=scoring.random_share,
        economics=scoring.accounts.economics,
        columns=scoring.columns,
        profile=scoring.profile,
    )
    id_column = audience_id(request, summary)
    scorer = PartitionScorer(recipe, summary, request.audience.overrides, id_column, folder)
    scored = workers.map(scorer.score, partitions, Stage(progress, "Scoring the audience", 0, 1))
    parts = [part for own, _ in scored for part in own]
    notes = merged(note for _, own in scored for note in own)
    return Scored(parts, id_column or ROW_NUMBER, notes)


@lru_cache(maxsize=1)
def _scoring(recipe: Recipe) -> Scoring:
    run = Run(recipe.run)
    accounts = Accounts(run.study, recipe.economics)
    # A model's policy alone spares each worker the baselines' work on every held-out row.
    spec = next((each for each in run.study.plan.models if each.name == recipe.policy), None)
    policy = model_policy(accounts, spec) if spec else list_policies(accounts)[recipe.policy]
    return Scoring(
        accounts=accounts,
        policy=policy,
        scorer=run.scorer(models_needed(accounts, policy)),
        columns=recipe.columns,
        profile=recipe.profile,
        seed=recipe.seed,
        random_share=recipe.random_share,
    )
