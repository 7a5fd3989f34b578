"""The meta-learners, and the whole default analysis, beside their peers."""

import os
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.cases import CRITEO, THIRDS, Draw
from benchmarks.peers import Jobs, run_peers
from benchmarks.real_data import public_file
from benchmarks.timing import median_seconds, run_command
from benchmarks.verdicts import as_experiment
from uplift_core.data.demo import demo_test
from uplift_core.models.meta import SLearner, TLearner, XLearner
from uplift_core.study.cross_fitting import Fitter
from uplift_core.study.plan import Plan

# LightGBM's own defaults, which CausalML's learners get too.
EQUAL = {"n_estimators": 100, "num_leaves": 31, "learning_rate": 0.1, "min_data_in_leaf": 20}
EQUAL |= {"lambda_l2": 0}


def s_t_and_x(rows: int, shares: tuple[float, ...]) -> None:
    draw = replace(CRITEO, rows=rows).draw()
    draw = replace(draw, arm=np.random.default_rng(0).choice(len(shares), rows, p=shares))
    experiment = as_experiment(draw)

    def ours() -> None:
        sample = Fitter(experiment, None, Plan(), 2).sample
        for learner in (SLearner, TLearner, XLearner):
            learner(lightgbm=EQUAL, n_jobs=2, random_state=0).fit_sample(sample)

    jobs: Jobs = {kind: ("meta_learner", {"kind": kind}) for kind in "stx"}
    results = run_peers(draw, draw.features.head(100), jobs)
    peer, own = sum(float(results[f"{kind}/fit"]) for kind in jobs), median_seconds(ours, 1)
    print(
        f"S, T and X on {rows:,} rows and {len(shares)} arms: {own:.2f} s; "
        f"CausalML {peer:.2f} s ({peer / own:.2f} times)"
    )


def whole_analysis() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LIFTBOARD_HOME"] = folder
        demo_test().to_csv(f"{folder}/demo.csv", index=False)
        run_command("train", f"{folder}/demo.csv", "--project", f"{folder}/warm")
        demo, _ = run_command("train", f"{folder}/demo.csv", "--project", f"{folder}/demo")
        flags = "--outcome", "visit", "--project", f"{folder}/hillstrom"
        own, _ = run_command("train", public_file("hillstrom"), *flags)
    table = pd.read_csv(public_file("hillstrom"))
    arm = pd.Index(["No E-Mail", "Mens E-Mail", "Womens E-Mail"]).get_indexer(table["segment"])
    draw = Draw(table.iloc[:, :8], arm, table["visit"].to_numpy(float), np.empty(0))
    jobs: Jobs = {"dml": ("econml_dml", {"lightgbm_outcome": False})}
    peer = float(run_peers(draw, draw.features.head(100), jobs)["dml/fit"])
    print(f"Hillstrom, whole: {own:.1f} s; one CausalForestDML fit {peer:.1f} s ({own / peer:.2f})")
    print(f"The demo, whole: {demo:.1f} s; --help: {run_command('--help')[0]:.2f} s")


def main() -> None:
    s_t_and_x(10_000, CRITEO.shares)
    s_t_and_x(1_000_000, CRITEO.shares)
    s_t_and_x(200_000, THIRDS)
    whole_analysis()


if __name__ == "__main__":
    main()
