"""The verdict on public experiments: from seed to seed, and with the arms shuffled."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.report.formats import with_interval
from uplift_core.study.cross_fitting import CrossFitter
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.folds import assign_folds
from uplift_core.study.plan import Plan

TESTS = {
    "starbucks": (Roles(), Economics(10.0, contact_cost={"Yes": 0.15})),
    "hillstrom": (Roles(outcome="visit"), Economics()),
}


def public_file(name: str) -> Path:
    return Path(os.environ["LIFTBOARD_SHARED"]) / "data" / f"{name}.csv"


def decide(experiment: Experiment, economics: Economics, seed: int) -> Decision:
    plan = Plan((ModelSpec("auto", "auto"),), seed)
    study = CrossFitter(experiment, assign_folds(experiment, plan), plan).train(refit=False)
    return Decision(DRScores(study, economics))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=list(TESTS))
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args(arguments)
    for name in args.tests:
        roles, economics = TESTS[name]
        experiment = prepare(read_table(Source(str(public_file(name)))), roles).experiment
        first = None
        for seed in range(args.seeds):
            decision = decide(experiment, economics, seed)
            arm = decision.advised.choose(decision.dr_scores.study.out_of_fold)
            first = arm if first is None else first
            kept = np.mean(arm[first > 0] == first[first > 0]) if first.any() else np.nan
            print(
                f"{name}, seed {seed}: {decision.advised.name}; contacts {np.mean(arm > 0):.0%}; "
                f"keeps {kept:.0%} of seed 0's list; personalising adds "
                f"{with_interval(decision.verdict.gain)}; inflation "
                f"{decision.inference(decision.lead).inflation:.2f}",
                flush=True,
            )
        order = np.random.default_rng(0).permutation(len(experiment))
        arm, propensity = experiment.arm[order], experiment.propensity[order]
        shuffled = decide(replace(experiment, arm=arm, propensity=propensity), economics, 0)
        print(f"{name}, arms shuffled: {shuffled.verdict.kind}", flush=True)


if __name__ == "__main__":
    main()
