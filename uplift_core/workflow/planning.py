"""Takes a policy and an audience to a ledger and a forecast."""

import secrets
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from uplift_core import __version__
from uplift_core.campaign.assignment import assign
from uplift_core.campaign.audience import AudienceFile, audience_id, score_file, score_test
from uplift_core.campaign.drift import drift_warnings, new_blank_notes
from uplift_core.campaign.examining import score_examined
from uplift_core.campaign.forecast import Forecaster
from uplift_core.campaign.ledger import write_ledger
from uplift_core.campaign.opt_outs import OptOuts
from uplift_core.campaign.record import Record, Status
from uplift_core.campaign.request import Alignment, ListRequest
from uplift_core.campaign.scoring import Scored, Scoring
from uplift_core.campaign.screening import screen
from uplift_core.data.audience import ROW_NUMBER
from uplift_core.data.send_day import read_day
from uplift_core.distributed.scoring import score_partitions
from uplift_core.economics import Economics
from uplift_core.errors import InputError
from uplift_core.parallel import Progress
from uplift_core.reading.questions import Question, Unanswered
from uplift_core.splits import NEVER_JUDGED
from uplift_core.store.runs import Run
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.policies import Policy, models_needed
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.executor import HERE, Machines
from uplift_core.workflow.load import quiet

SCORING_SHARE = 0.7
SEEDS = 10**9


def sendable_policy(decision: Decision, targeting: Targeting) -> Policy:
    policy, dr_scores = targeting.chosen(decision), decision.dr_scores
    if policy.model and dr_scores.study.is_outdated(policy.name, dr_scores.economics):
        raise InputError(
            f"{policy.title} was trained for other costs. Train again, which refits only what the "
            "costs change, or choose another policy."
        )
    if targeting.budget is not None and 0 <= targeting.budget < dr_scores.economics.fixed_cost:
        raise InputError("The budget does not cover the fixed cost. Raise it, or lower that cost.")
    return policy


def plan_campaign(
    run: Run,
    economics: Economics,
    targeting: Targeting,
    request: ListRequest,
    folder: Path,
    scratch: Path,
    progress: Progress = quiet,
    opt_outs: Sequence[OptOuts] = (),
    executor: Machines = HERE,
) -> Record:
    """Writes the ledger into `folder`."""
    dr_scores = DRScores(run.study, economics)
    decision = Decision(dr_scores)
    policy, limits = sendable_policy(decision, targeting), targeting.limits(dr_scores)
    sent = read_day(request.sent) if request.sent else date.today()
    seed = secrets.randbelow(SEEDS) if request.seed is None else request.seed
    scorer = run.scorer(models_needed(dr_scores, policy))
    scoring = Scoring(dr_scores, policy, scorer, seed, request.random_share)
    progress(0.0, "Scoring the audience")
    scored, id_name, examination, questions = _score(
        run, scoring, targeting, request, scratch, progress, executor
    )
    progress(SCORING_SHARE, "Checking IDs")
    parts = scored.parts
    try:
        screening = screen(parts, id_name, opt_outs, request, scratch, executor)
    except Unanswered as asked:
        raise Unanswered(*questions, *asked.questions) from None
    if questions:
        raise Unanswered(*questions)
    progress(0.8, "Choosing who gets what")
    terms = assign(scoring, parts, screening.open_rows, limits, request.holdout, executor)
    tally = write_ledger(parts, terms, bool(scoring.value_column), folder, executor)
    forecaster = Forecaster(decision, policy, terms, tally, request.holdout)
    drift = scoring.profile.drift(scored.bins) if request.audience else ()
    return Record(
        name=request.name or "",
        version=__version__,
        run_id=run.id,
        audience=request.audience.parts[0].file_name if request.audience else None,
        id_name=id_name,
        arm_names=run.study.arm_names,
        policy=policy.name,
        policy_title=policy.title,
        economics=economics,
        targeting=targeting,
        seed=scoring.seed,
        holdout=request.holdout,
        random_share=request.random_share,
        counts={status.label: int(tally.rows[status].sum()) for status in Status},
        forecast=forecaster.forecast(),
        drift=drift,
        warnings=(*screening.warnings, *drift_warnings(drift)),
        notes=(
            *screening.notes,
            *examination.notes,
            *(note.text for note in scored.notes),
            *new_blank_notes(drift),
        ),
        opt_outs=screening.opt_outs,
        sent=sent,
        examination=examination,
    )


def _score(
    run: Run,
    scoring: Scoring,
    targeting: Targeting,
    request: ListRequest,
    scratch: Path,
    progress: Progress,
    executor: Machines,
) -> tuple[Scored, str, Alignment, tuple[Question, ...]]:
    """With the name of the IDs. Questions wait, to be asked together with those on opt-outs."""
    if request.audience is None:
        return *_score_test(run, scoring, scratch), Alignment(), ()
    attempts: list[Scored] = []
    workers = executor.workers
    score_all = partial(score_partitions, workers, run) if workers else score_file

    def report(fraction: float, text: str) -> None:
        progress(SCORING_SHARE * fraction, text)

    def score(file: AudienceFile) -> Scored:
        attempts.append(score_all(scoring, file, scratch, report))
        return attempts[-1]

    id_column = audience_id(request, run.dataset.summary)
    file = AudienceFile(request.audience, id_column, run.dataset.summary.readings)
    try:
        scored, examination = score_examined(
            scoring, file, score, executor, targeting, request.sent, request.answers
        )
    except Unanswered as asked:
        if not attempts:
            raise
        return attempts[-1], id_column or ROW_NUMBER, Alignment(), asked.questions
    return scored, id_column or ROW_NUMBER, examination, ()


def _score_test(run: Run, scoring: Scoring, scratch: Path) -> tuple[Scored, str]:
    if run.study.totals:
        raise InputError(
            "This project was trained on a cluster, and keeps only a sample of the test's "
            "customers. Give an audience: to list the test's own, its folder."
        )
    whole = run.experiment()
    rest = np.flatnonzero(run.split(whole) == NEVER_JUDGED)
    return score_test(scoring, whole, rest, scratch), str(whole.ids.name)
