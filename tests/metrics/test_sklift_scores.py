import numpy as np
import pytest

from uplift_core.metrics.curves import sklift_scores
from uplift_core.metrics.ranking import Ranking


def seeded_rows(seed, rows, treated_share, base_rate, decimals):
    random = np.random.RandomState(seed)  # The legacy generator's stream never changes.
    score = random.normal(size=rows)
    treated = random.uniform(size=rows) < treated_share
    y = random.uniform(size=rows) < base_rate + 0.1 * treated * (score > 0)
    return y.astype(int), treated.astype(int), score.round(decimals)


# qini_auc_score and uplift_auc_score as scikit-uplift 0.5.1 gives them.
FROZEN = {
    (0, 5000, 0.5, 0.1, 12): (0.08763843672180253, 0.04386002459712879),
    (1, 5000, 0.85, 0.02, 12): (0.2876572038285675, 0.12260874703556365),
    (2, 3000, 0.15, 0.7, 1): (0.04390201715911146, 0.08284400124966096),
    (3, 40, 0.5, 0.5, 12): (-0.027477776440280943, -0.03259897030367663),
    (4, 2000, 0.5, 0.3, 0): (0.021841391367036056, 0.02265991338166111),
    (5, 60, 0.9, 0.6, 12): (0.03741602067183461, 0.04197904495347287),
}


@pytest.mark.parametrize(("case", "expected"), FROZEN.items())
def test_both_scores_agree_with_scikit_uplift(case, expected):
    scores = sklift_scores(Ranking.checked(*seeded_rows(*case)))
    assert (scores.qini_auc_score, scores.uplift_auc_score) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("y", [[0, 2.5, 1, 0], [0, 0, 0, 0]])
def test_scores_exist_only_for_a_yes_no_outcome_that_varies(y):
    assert sklift_scores(Ranking.checked(y, [1, 0, 1, 0], [4, 3, 2, 1])) is None
