"""Squared error against the true uplift: our learners beside the peers, and an expert.

The peers' predictions are kept in out/, since they take far longer than ours.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.cases import HELD_BACK, TEST_ROWS, TUNING, Case, Draw
from benchmarks.peers import OUT, Jobs, run_peers
from uplift_core.arrays import Floats

KINDS = ("s", "t", "x", "dr")


def peer_jobs(case: Case) -> Jobs:
    jobs: Jobs = {f"peer {kind}": ("meta_learner", {"kind": kind}) for kind in KINDS}
    jobs["peer dml"] = ("econml_dml", {})
    if case.outcome == "yes_no":
        jobs["peer forest"] = ("causalml_forest", {"n_estimators": 50})
    for kind, leaves, trees in product(KINDS, (4, 12), (60, 250)):
        settings = {"num_leaves": leaves, "n_estimators": trees, "min_child_samples": 100}
        settings |= {"kind": kind, "learning_rate": 0.05}
        jobs[f"expert {kind} {leaves} {trees}"] = ("meta_learner", settings)
    return jobs


def peer_uplifts(case: Case) -> dict[str, Floats]:
    path = OUT / f"peers-{case.name}.npz"
    if not path.exists():
        OUT.mkdir(exist_ok=True)
        np.savez(path, **run_peers(case.draw(), case.draw(1, TEST_ROWS).features, peer_jobs(case)))
    return {
        key.removesuffix("/uplift"): value.reshape(TEST_ROWS, -1)
        for key, value in np.load(path).items()
        if key.endswith("/uplift")
    }


def squared_error(uplift: Floats, test: Draw) -> float:
    return float(np.mean((uplift - (test.truth[:, 1:] - test.truth[:, :1])) ** 2))


def profit_share(uplift: Floats, test: Draw) -> float:
    """True profit of the policy as a share of the oracle's.

    Each offer costs nine tenths of its mean effect, so that the choice is not obvious.
    """
    effect = test.truth - test.truth[:, :1]
    cost = 0.9 * effect.mean(axis=0).clip(0)
    choice = (np.pad(uplift, ((0, 0), (1, 0))) - cost).argmax(axis=1)
    net = effect - cost
    return float(net[np.arange(len(net)), choice].mean() / net.max(axis=1).mean())


def compare(case: Case, models: list[str]) -> dict[str, float]:
    from uplift_core.models.catalogue import CATALOGUE

    train, test = case.draw(), case.draw(1, TEST_ROWS)
    uplifts = peer_uplifts(case)
    for name in models:
        model = CATALOGUE[name].learner(control=0, random_state=0)
        model.fit(train.features, train.outcome, train.arm)
        uplifts[name] = model.predict(test.features).to_numpy()
    error = {name: squared_error(uplift, test) for name, uplift in uplifts.items()}
    peer, expert = (
        min((name for name in error if name.startswith(group)), key=error.__getitem__)
        for group in ("peer", "expert")
    )
    row = {
        "auto / best peer": error["auto"] / error[peer],
        "auto / expert": error["auto"] / error[expert],
    }
    for name in models[1:]:
        row[f"{name} / namesake"] = error[name] / error.get(f"peer {name}", np.nan)
    for label, name in (("auto", "auto"), ("best peer", peer), ("expert", expert)):
        row[f"profit: {label}"] = profit_share(uplifts[name], test)
    return row


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning-only", action="store_true")
    parser.add_argument("--beside", nargs="*", default=["forest", *KINDS])
    args = parser.parse_args(arguments)
    for cases in (TUNING,) if args.tuning_only else (TUNING, HELD_BACK):
        table = pd.DataFrame({case.name: compare(case, ["auto", *args.beside]) for case in cases}).T
        ratios = table.filter(like="/")
        table.loc["mean"] = table.mean()
        table.loc["mean", ratios.columns] = np.exp(np.log(ratios).mean())
        print(table.round(2).to_string(), "(ratios: geometric mean)\n", sep="\n")


if __name__ == "__main__":
    main()
