"""Whether the models that score an audience are like those that the verdict judged.

The verdict comes from fits that never saw their rows, and a list from one more fit on all rows.
Two sound fits can differ much where there is little to learn, so differing is not enough: the
test's own results must side with the judged fits. The refit has seen those, which only helps it.
"""

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.economics import over_nothing
from uplift_core.errors import InputError
from uplift_core.metrics.policy_value import aipw_scores
from uplift_core.randomness import sample_rows
from uplift_core.study.cross_fitting import NUISANCE
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.study import Scorer, Study

GLANCE_ROWS, MOST_ROWS = 2_000, 200_000
# A squared gap between two fits, as a share of how much the judged one varies between customers.
GROSS = 0.25
STANDARD_ERRORS = 3.5


def require_faithful_refit(study: Study, refit: Scorer) -> None:
    glance = _predictions(study, refit, sample_rows(len(study.eval_rows), GLANCE_ROWS))
    if not (suspects := [name for name, pair in glance.items() if _differ_grossly(*pair)]):
        return
    rows = sample_rows(len(study.eval_rows), MOST_ROWS)
    predictions = _predictions(study, refit, rows)
    for name in suspects:
        judged, refitted = predictions[name]
        if _results_side_with(judged, refitted, _results(study, name)[rows]):
            title = "The base rate" if name == NUISANCE else study.plan.spec(name).title
            raise InputError(
                f"{title} was fitted once more, on all of the test, to score "
                "new customers. That fit disagrees with those that were judged, and matches the "
                "test's results far worse, so a list from it would not be the one that was "
                "advised. Train again. If this comes back, train with another seed or model."
            )


def _predictions(study: Study, refit: Scorer, rows: Ints) -> dict[str, tuple[Floats, Floats]]:
    """The base rate, and each model's gains over the control: as judged, and as refitted."""
    some = study.eval_rows.take(rows)
    scored = refit.score(some.ids, some.columns)
    pairs = {
        NUISANCE: (study.out_of_fold.nuisances.outcome[rows, :1], scored.nuisances.outcome[:, :1])
    }
    for name, by_arm in scored.predictions.items():
        judged = study.out_of_fold.predictions[name][rows]
        if study.plan.spec(name).entry.calibrated:
            pairs[name] = over_nothing(judged), over_nothing(by_arm)
    return pairs


def _results(study: Study, name: str) -> Floats:
    """Doubly robust scores of what the model predicts."""
    if name != NUISANCE and study.plan.spec(name).entry.priced:
        return DRScores(study, study.priced_for).profit
    test, expected = study.eval_rows, study.out_of_fold.nuisances.outcome
    scores = aipw_scores(expected, test.arm, test.y, test.propensity)
    return scores[:, :1] if name == NUISANCE else over_nothing(scores)


def _differ_grossly(judged: Floats, refitted: Floats) -> bool:
    return bool((((judged - refitted) ** 2).mean(axis=0) > GROSS * judged.var(axis=0)).any())


def _results_side_with(judged: Floats, refitted: Floats, results: Floats) -> bool:
    """Whether, for some offer, they lie clearly away from the refit, and nearer the judged fit."""
    gap = judged - refitted
    pull = gap * (results - refitted)
    is_clear = pull.mean(axis=0) > STANDARD_ERRORS * pull.std(axis=0) / np.sqrt(len(pull))
    return bool((is_clear & (pull.mean(axis=0) > (gap**2).mean(axis=0) / 2)).any())
