"""Each learner's squared error under each way of rebalancing, relative to none."""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import squared_error
from benchmarks.cases import CRITEO, Case
from benchmarks.verdicts import as_experiment
from uplift_core.models.catalogue import ModelSpec
from uplift_core.models.rebalancing import METHODS
from uplift_core.study.cross_fitting import Fitter
from uplift_core.study.plan import Plan

LEARNERS = ("auto", "forest", "s", "t", "x", "dr", "lgwum", "knn")
NEW_ROWS = 4_000


def errors(case: Case, seed: int, learners: list[str]) -> pd.DataFrame:
    """A row for each learner, and a column for each method."""
    experiment, new = as_experiment(case.draw(seed)), case.draw(seed + 1_000, NEW_ROWS)
    table = {}
    for method in METHODS:
        fitter = Fitter(experiment, None, Plan(seed=seed, rebalancing=method), None)
        x = fitter.encoding.transform(new.features)
        fits = (fitter.fit(ModelSpec(kind, kind)) for kind in learners)
        table[method] = [
            squared_error(np.diff(f.predict(x, experiment.arm_names)), new) for f in fits
        ]
    return pd.DataFrame(table, learners)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", nargs="*", default=list(LEARNERS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, default=40_000)
    args = parser.parse_args()
    for control in (0.15, 0.02):
        case = replace(CRITEO, rows=args.rows, shares=(control, 1 - control))
        total = pd.concat(errors(case, seed, args.learners) for seed in range(args.seeds))
        mean = total.groupby(level=0, sort=False).mean()
        print(
            f"\nA control of {control:.0%}\n{mean.div(mean.pop('none'), axis=0).round(2)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
