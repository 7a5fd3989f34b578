"""Takes a policy and an audience to a ledger and a forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uplift_core import __version__
from uplift_core.campaign.assignment import assign
from uplift_core.campaign.audience import (
    AudienceFile,
    audience_id,
    columns_needed,
    score_file,
    score_test,
)
from uplift_core.campaign.drift import Profile, drift_warnings, new_blank_notes
from uplift_core.campaign.forecast import Forecaster
from uplift_core.campaign.ledger import write_ledger
from uplift_core.campaign.passes import Spread, on_threads
from uplift_core.campaign.record import Record, Status
from uplift_core.campaign.request import Request
from uplift_core.campaign.scoring import Scored, Scoring
from uplift_core.campaign.screening import screen
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.experiment import Experiment
from uplift_core.study.customers import Scorer
from uplift_core.study.decision import Decision
from uplift_core.study.folds import NEVER_JUDGED, assign_folds
from uplift_core.study.policies import Policy, models_needed
from uplift_core.study.targeting import Targeting
from uplift_core.study.training import Progress

SCORING_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Trained:
    """A run under one set of costs. `experiment` gives every row of the test, judged or not."""

    run_id: str
    decision: Decision
    summary: Summary
    scorer: Callable[[list[str]], Scorer]
    experiment: Callable[[], Experiment]
    score_audience: Callable[[Scoring, AudienceFile, Path, Progress], Scored] = score_file
    spread: Spread = on_threads


def sendable_policy(decision: Decision, targeting: Targeting) -> Policy:
    policy, accounts = targeting.chosen(decision), decision.accounts
    if policy.model and accounts.study.is_outdated(policy.name, accounts.economics):
        raise InputError(
            f"{policy.title} was trained for other costs. Train again, which refits only what the "
            "costs change, or choose another policy."
        )
    if targeting.budget is not None and 0 <= targeting.budget < accounts.economics.fixed_cost:
        raise InputError("The budget does not cover the fixed cost. Raise it, or lower that cost.")
    return policy


def plan_campaign(
    trained: Trained,
    targeting: Targeting,
    request: Request,
    folder: Path,
    scratch: Path,
    progress: Progress,
) -> Record:
    """Writes the ledger into `folder`."""
    accounts, study = trained.decision.accounts, trained.decision.accounts.study
    policy, limits = sendable_policy(trained.decision, targeting), targeting.limits(accounts)
    scoring = Scoring(
        accounts=accounts,
        policy=policy,
        scorer=trained.scorer(models_needed(accounts, policy)),
        columns=columns_needed(accounts, policy),
        profile=Profile.of(study.judged.features),
        seed=study.plan.seed if request.seed is None else request.seed,
        random_share=request.random_share,
    )
    progress(0.0, "Scoring the audience")
    scored, id_name = _score(trained, scoring, request, scratch, progress)
    progress(SCORING_SHARE, "Checking IDs")
    parts, spread = scored.parts, trained.spread
    screening = screen(parts, id_name, request, scratch, spread)
    progress(0.8, "Choosing who gets what")
    terms = assign(scoring, parts, screening.open_rows, limits, request.holdout, spread)
    tally = write_ledger(parts, terms, bool(scoring.value_column), folder, spread)
    forecaster = Forecaster(trained.decision, policy, terms, tally, request.holdout)
    drift = scoring.profile.drift(scored.bins) if request.audience else ()
    return Record(
        name=request.name or "",
        version=__version__,
        run_id=trained.run_id,
        audience=Path(request.audience.path).name if request.audience else None,
        id_name=id_name,
        arm_names=study.arm_names,
        policy=policy.name,
        policy_title=policy.title,
        economics=accounts.economics,
        targeting=targeting,
        seed=scoring.seed,
        holdout=request.holdout,
        random_share=request.random_share,
        counts={status.label: int(tally.rows[status].sum()) for status in Status},
        forecast=forecaster.forecast(),
        drift=drift,
        warnings=(*screening.warnings, *drift_warnings(drift)),
        notes=(*screening.notes, *(note.text for note in scored.notes), *new_blank_notes(drift)),
    )


def _score(
    trained: Trained, scoring: Scoring, request: Request, scratch: Path, progress: Progress
) -> tuple[Scored, str]:
    """With the name of the IDs."""

    def report(fraction: float, text: str) -> None:
        progress(SCORING_SHARE * fraction, text)

    if request.audience:
        id_column = audience_id(request, trained.summary)
        file = AudienceFile(request.audience, id_column, trained.summary.readings)
        return trained.score_audience(scoring, file, scratch, report), id_column or ROW_NUMBER
    if scoring.accounts.study.totals:
        raise InputError(
            "This project was trained on a cluster, and keeps only a sample of the test's "
            "customers. Give an audience: to list the test's own, its folder."
        )
    whole, study = trained.experiment(), scoring.accounts.study
    never_judged = np.arange(0)
    if len(whole) > len(study.judged):
        fold = assign_folds(whole, study.plan, trained.summary.roles.repeats == "keep")
        never_judged = np.flatnonzero(fold == NEVER_JUDGED)
    return score_test(scoring, whole, never_judged, scratch), str(whole.ids.name)
