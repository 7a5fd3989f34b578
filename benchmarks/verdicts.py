"""How often the verdict is wrong, and its intervals miss, with all of its choices included."""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.cases import THIRDS, Case, Draw, Generator, normal_features
from benchmarks.peers import OUT
from uplift_core.arrays import Floats
from uplift_core.economics import Economics
from uplift_core.experiment import Experiment, share_of_own_arm
from uplift_core.metrics.inference import INDEPENDENT_ROWS
from uplift_core.models.catalogue import ModelSpec
from uplift_core.outcome import Outcome
from uplift_core.study.cross_fitting import CrossFitter, MemoryModelStore, load_scorer
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.folds import assign_folds
from uplift_core.study.plan import Plan
from uplift_core.study.policies import Policy

Drawn = tuple[pd.DataFrame, list[Floats]]
NEW_CUSTOMERS = 10_000


def all_actions_tie(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 5)
    base = expit(-1.2 + 0.8 * x[0] + 0.4 * x[1])
    return frame, [0.9 * base, 0.9 * base + 0.04, 0.9 * base + 0.04]


def rare_and_unequal(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 5)
    base = expit(-4.2 + 0.7 * x[0])
    return frame, [base, base + 0.01]


def heavy_tails(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 5)
    base = 60 * expit(-2.4 + 0.5 * x[0])
    return frame, [base, base + 1.5 + 2.5 * np.tanh(2 * x[1]) * (base > 2.5)]


def weak_gain(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 5)
    base = 0.15 + 0.6 * expit(-1 + 1.2 * x[0] + 0.5 * x[2])
    return frame, [base, base + 0.04 + 0.1 * np.tanh(1.5 * x[1])]


# With each case, the cost of a contact. In the first two it equals every customer's uplift, so
# there is nothing to gain and every policy ties: the hardest place not to be fooled.
CASES = (
    (Case(all_actions_tie, 3_000, THIRDS), 0.04),
    (Case(rare_and_unequal, 6_000, (0.15, 0.85)), 0.01),
    (Case(heavy_tails, 4_000, (0.25, 0.75), "revenue", 1.3), 1.0),
    (Case(weak_gain, 4_000), 0.04),
)


def as_experiment(draw: Draw) -> Experiment:
    arm = draw.arm.astype(np.int8)
    return Experiment(
        features=draw.features,
        arm=arm,
        y=draw.outcome,
        propensity=share_of_own_arm(arm),
        arm_names=tuple(f"arm {k}" for k in range(arm.max() + 1)),
        outcome=Outcome.of("outcome", draw.outcome),
        ids=pd.Series(np.arange(len(arm)), name="row"),
        extras=draw.features[[]],
    )


def one_run(job: tuple[int, int]) -> dict[str, bool]:
    (case, cost), seed = CASES[job[0]], job[1]
    experiment, new = as_experiment(case.draw(seed)), case.draw(10**6, NEW_CUSTOMERS)
    plan, model_store = Plan((ModelSpec("auto", "auto"),), seed), MemoryModelStore()
    economics = Economics(contact_cost=dict.fromkeys(experiment.offers, cost))
    fold = assign_folds(experiment, plan)
    study = CrossFitter(experiment, fold, plan, economics, model_store).train()
    decision = Decision(DRScores(study, economics))

    # The truth is what the policy that would be exported earns on new customers.
    scorer = load_scorer(model_store, study.arm_names, ["auto"])
    customers = scorer.score(as_experiment(new).ids, new.features)
    net = new.truth - new.truth[:, :1] - cost * (np.arange(new.truth.shape[1]) > 0)

    def covers(policy: Policy) -> bool:
        truth = net[np.arange(len(net)), policy.choose(customers)].mean()
        profit = decision.result(policy).profit
        return bool(profit.low - 1e-12 <= truth <= profit.high + 1e-12)

    return {
        "personalise": decision.verdict.kind == "personalise",
        "80/20 raw finds a gain": _plain_split_finds_gain(decision, cost),
        "verdict's interval covers": covers(decision.advised),
        "Auto's interval covers": covers(decision.lead),
        "one offer's interval covers": covers(decision.policies["everyone:arm 1"]),
    }


def _plain_split_finds_gain(decision: Decision, cost: float) -> bool:
    """The usual practice: the same model on 80% of rows, judged on raw outcomes of the rest."""
    study = decision.dr_scores.study
    rows = study.fold == 0
    test, choice = study.eval_rows.take(rows), np.asarray(decision.lead.out_of_fold.arm)[rows]
    arms = np.arange(len(study.arm_names))
    profit = (test.arm[:, None] == arms) * (test.y / test.propensity)[:, None]
    profit -= cost * (arms > 0)
    best_single = decision.dr_scores.profit[~rows].mean(axis=0).argmax()
    gain = profit[np.arange(len(test)), choice] - profit[:, best_single]
    return INDEPENDENT_ROWS.around(gain.mean(), gain.std() / len(gain) ** 0.5).low > 0


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400, help="for each case")
    parser.add_argument("--resume", action="store_true", help="after the runs kept in out/")
    args = parser.parse_args(arguments)
    os.environ["LIFTBOARD_THREADS"] = "1"
    OUT.mkdir(exist_ok=True)
    table = {}
    with ProcessPoolExecutor() as pool:
        for number, (case, _) in enumerate(CASES):
            path = OUT / f"verdicts-{case.name}.json"
            done = json.loads(path.read_text()) if args.resume and path.exists() else []
            done += pool.map(one_run, [(number, seed) for seed in range(len(done), args.runs)])
            path.write_text(json.dumps(done))
            table[f"{case.name} ({len(done)})"] = pd.DataFrame(done).mean()
    print(pd.DataFrame(table).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main()
