"""The forest beside its peers, at the same settings on two threads."""

import argparse
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import squared_error
from benchmarks.cases import CRITEO, Case, Generator, criteo_shaped, normal_features
from benchmarks.peers import Jobs, run_peers
from benchmarks.timing import median_seconds
from uplift_core import UpliftForest
from uplift_core.arrays import Floats

TREES, DEPTH, LEAF, FEATURES = 20, 15, 30, 4
Drawn = tuple[pd.DataFrame, list[Floats]]


def wide(rng: Generator, rows: int) -> Drawn:
    frame, means = criteo_shaped(rng, rows)
    return frame.join(normal_features(rng, rows, 288)[0]), means


def eight_arms(rng: Generator, rows: int) -> Drawn:
    frame, (base, treated) = criteo_shaped(rng, rows)
    return frame, [base + (treated - base) * arm / 4 for arm in range(8)]


def revenue(rng: Generator, rows: int) -> Drawn:
    frame, means = criteo_shaped(rng, rows)
    return frame, [60 * mean for mean in means]


def many_categories(rng: Generator, rows: int) -> Drawn:
    frame, means = criteo_shaped(rng, rows)
    shops = {name: pd.Categorical(rng.zipf(1.2, rows) % 5_000) for name in ("f10", "f11")}
    return frame.assign(**shops), means


def blanks(rng: Generator, rows: int) -> Drawn:
    frame, means = criteo_shaped(rng, rows)
    return frame.mask(rng.random(frame.shape) < 0.3), means


OTHER_ROWS = 200_000
SHAPES = {
    "headline": (CRITEO, "euclidean"),
    "10,000 rows": (replace(CRITEO, rows=10_000), "euclidean"),
    "300 features": (Case(wide, OTHER_ROWS, CRITEO.shares), "euclidean"),
    "8 arms": (Case(eight_arms, OTHER_ROWS, (1 / 8,) * 8), "euclidean"),
    "revenue": (Case(revenue, OTHER_ROWS, CRITEO.shares, "revenue"), "euclidean"),
    "categories": (Case(many_categories, OTHER_ROWS, CRITEO.shares), "euclidean"),
    "30% blanks": (Case(blanks, OTHER_ROWS, CRITEO.shares), "euclidean"),
    "98/2 arms": (Case(criteo_shaped, OTHER_ROWS, (0.02, 0.98)), "euclidean"),
    "kl": (replace(CRITEO, rows=OTHER_ROWS), "kl"),
    "chi_squared": (replace(CRITEO, rows=OTHER_ROWS), "chi_squared"),
    "cts": (replace(CRITEO, rows=OTHER_ROWS), "cts"),
}


def peer_jobs(case: Case, criterion: str) -> Jobs:
    """Every peer that can take this shape of data."""
    shared = {"n_estimators": TREES, "max_depth": DEPTH, "min_samples_leaf": LEAF}
    shared["max_features"] = FEATURES
    jobs: Jobs = {"EconML": ("econml_forest", shared)}
    if case.outcome == "yes_no":
        score = {"euclidean": "ED", "kl": "KL", "chi_squared": "Chi", "cts": "CTS"}[criterion]
        jobs["CausalML"] = ("causalml_forest", shared | {"evaluationFunction": score})
    if len(case.shares) == 2:
        score = {"kl": "KULLBACK_LEIBLER", "chi_squared": "CHI_SQUARED"}.get(criterion)
        settings = {"num_trees": TREES, "max_depth": DEPTH + 1, "min_examples": LEAF}
        settings |= {"num_candidate_attributes": FEATURES}
        jobs["YDF"] = (
            "ydf_forest",
            settings | {"uplift_split_score": score or "EUCLIDEAN_DISTANCE"},
        )
    if case is CRITEO and shutil.which("java"):
        settings = {"ntrees": TREES, "max_depth": DEPTH, "min_rows": LEAF, "mtries": FEATURES}
        jobs["H2O"] = ("h2o_forest", settings)
    return jobs


def race(case: Case, criterion: str, peers: list[str]) -> pd.DataFrame:
    train, test = case.draw(), case.draw(1)
    arms = pd.Series(train.arm).map("arm {}".format)
    model = UpliftForest(
        control="arm 0",
        n_estimators=TREES,
        max_depth=DEPTH,
        min_samples_leaf=LEAF,
        max_features=FEATURES,
        criterion=criterion,
        n_jobs=2,
        random_state=0,
    )
    fit = median_seconds(lambda: model.fit(train.features, train.outcome, arms))
    predict = median_seconds(lambda: model.predict(test.features))
    rows = {
        "Liftboard": (fit, predict, squared_error(model.predict(test.features).to_numpy(), test))
    }
    jobs = {name: job for name, job in peer_jobs(case, criterion).items() if name in peers}
    results = run_peers(train, test.features, jobs, one_hot=False) if jobs else {}
    for name in jobs:
        error = squared_error(results[f"{name}/uplift"].reshape(case.rows, -1), test)
        rows[name] = (float(results[f"{name}/fit"]), float(results[f"{name}/predict"]), error)
    table = pd.DataFrame(rows, index=["fit s", "predict s", "squared error"]).T
    table.loc["Liftboard", "leaves"] = np.mean([len(t) for t in model.trees_.leaf_depths()])
    for name in jobs:
        table.loc[name, "leaves"] = float(results.get(f"{name}/leaves", np.nan))
    return table.assign(
        **{"fit x": table["fit s"] / fit, "predict x": table["predict s"] / predict}
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--peers", nargs="*", default=["EconML", "CausalML", "YDF", "H2O"])
    args = parser.parse_args(arguments)
    for name in args.shapes:
        table = race(*SHAPES[name], args.peers)
        print(name, table.to_string(float_format="{:.3g}".format), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
