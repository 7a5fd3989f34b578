from dataclasses import replace

import numpy as np
import pandas as pd

from tests.study.studies import experiment_of
from uplift_core.splits import NEVER_JUDGED
from uplift_core.study.folds import assign_folds, split_by_ids
from uplift_core.study.plan import Plan

PLAN = Plan(split="holdout")


def spelt_twice():
    rows = np.arange(1_000)
    experiment = experiment_of({"x": rows}, rows % 2, rows % 3 == 0)
    half = [f"user{number}@x.com" for number in range(450)]
    return replace(experiment, ids=pd.Series([*half, *map(str.title, half), *[r"\N"] * 100]))


def test_spellings_of_an_id_share_a_fold_and_blanks_do_not():
    fold = assign_folds(spelt_twice().grouped_by_id(), Plan(split="folds"))
    assert (fold[:450] == fold[450:900]).all() and len(set(fold[900:])) == 5


def test_the_rows_never_judged_are_found_whichever_spellings_shared_a_fold():
    whole = spelt_twice()
    by_exact_text = replace(whole, ids=pd.Series(pd.factorize(whole.ids)[0]))
    for fold in (assign_folds(each.grouped_by_id(), PLAN) for each in (by_exact_text, whole)):
        rest = split_by_ids(whole, whole.take(np.flatnonzero(fold == 0))) == NEVER_JUDGED
        assert sorted(whole.ids[rest]) == sorted(whole.ids[fold == NEVER_JUDGED])
