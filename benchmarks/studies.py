"""Small studies with known truth, over several seeds: does each method win where it should?"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.accuracy import squared_error
from benchmarks.cases import CRITEO, THIRDS, Case, Generator, normal_features
from benchmarks.verdicts import Drawn
from uplift_core import (
    LGWUM,
    CounterfactualValueEstimator,
    EruptMaximiser,
    NetValueXLearner,
    TLearner,
    UpliftForest,
    XLearner,
)
from uplift_core.arrays import Floats, Ints

NEW_ROWS = 20_000
Figures = dict[str, float]


def best_arms(uplift: pd.DataFrame) -> Ints:
    return np.pad(uplift.to_numpy(), ((0, 0), (1, 0))).argmax(axis=1)


def value_of(choice: Ints, net: Floats) -> float:
    return float(net[np.arange(len(net)), choice].mean() - net[:, 0].mean())


def two_coupons(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 8)
    odds = -2.35 + 0.6 * x[0]
    lifts = (0 * odds, 0.35 + 0.3 * x[1], 0.7 + 0.3 * x[1] + 0.4 * x[2])
    frame["order_value"] = rng.lognormal(3.0, 0.6, rows)
    return frame, [expit(odds + lift) for lift in lifts]


def coupons(seed: int) -> Figures:
    """True profit a customer, with two coupons and an order value that varies."""
    case = Case(two_coupons, 30_000, THIRDS)
    train, new = case.draw(seed), case.draw(seed + 1_000, NEW_ROWS)
    contact, conversion = np.array([0, 0, 0.02]), np.array([0, 2.5, 10])
    net = (new.features[["order_value"]].to_numpy() - conversion) * new.truth - contact
    costs = {
        "contact_cost": dict(enumerate(contact)),
        "conversion_cost": dict(enumerate(conversion)),
    }
    models = {
        "net-value X": NetValueXLearner(value="order_value", random_state=seed, **costs),
        "value estimator": CounterfactualValueEstimator(
            value="order_value", random_state=seed, **costs
        ),
        "plain X": XLearner(random_state=seed),
    }
    figures = {}
    for name, model in models.items():
        model.fit(train.features, train.outcome, train.arm)
        figures[name] = value_of(best_arms(model.predict(new.features)), net)
    averages = net.mean(axis=0) - net[:, 0].mean()
    simple = {"best single offer": averages[1:].max(), "random": averages.mean()}
    return figures | simple | {"oracle": value_of(net.argmax(axis=1), net)}


def ten_of_a_hundred(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 100)
    base = x[0] + x[1] ** 2 + x[2] * x[3]
    first, second = (x[4] + x[5] + np.sign(x[6])) / 2, (x[7] - x[8] + np.abs(x[9]) - 0.8) / 2
    return frame, [base, base + first, base + second]


def many_features(seed: int) -> Figures:
    """True gain a customer over doing nothing, with 10,000 rows and 100 features."""
    case = Case(ten_of_a_hundred, 10_000, THIRDS, "numeric", 3.0)
    train, new = case.draw(seed), case.draw(seed + 1_000, NEW_ROWS)
    given = train.features, train.outcome, train.arm
    direct = EruptMaximiser(random_state=seed).fit(*given).predict(new.features).to_numpy()
    by_uplift = best_arms(TLearner(random_state=seed).fit(*given).predict(new.features))
    choices = {"ERUPT maximiser": direct, "T": by_uplift, "oracle": new.truth.argmax(axis=1)}
    return {name: value_of(choice, new.truth) for name, choice in choices.items()}


def effect_of_one(rng: Generator, rows: int) -> Drawn:
    frame, x = normal_features(rng, rows, 5)
    base = 2 * np.sin(2 * x[0]) + 2 * (x[1] > 0.5) + x[2]
    return frame, [base, base + 1]


def errors_of(case: Case, seed: int, **learners: type) -> Figures:
    train, new = case.draw(seed), case.draw(seed + 1_000, NEW_ROWS)
    figures = {}
    for name, learner in learners.items():
        model = learner(random_state=seed).fit(train.features, train.outcome, train.arm)
        figures[name] = squared_error(model.predict(new.features).to_numpy(), new)
    return figures


def tiny_arm(seed: int) -> Figures:
    """Squared error with 100 treated rows of 10,000, and an effect of 1 for everyone."""
    case = Case(effect_of_one, 10_000, (0.99, 0.01), "numeric")
    return errors_of(case, seed, X=XLearner, T=TLearner)


def forest_and_lgwum(seed: int) -> Figures:
    """Squared error on 200,000 Criteo-shaped rows."""
    return errors_of(replace(CRITEO, rows=200_000), seed, forest=UpliftForest, LGWUM=LGWUM)


STUDIES: dict[str, Callable[[int], Figures]] = {
    study.__name__: study for study in (coupons, many_features, tiny_arm, forest_and_lgwum)
}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args(arguments)
    for name in args.studies:
        runs = pd.DataFrame(map(STUDIES[name], range(args.seeds)))
        table = runs.agg(["mean", "sem"]).T.to_string(float_format="{:.3g}".format)
        print(STUDIES[name].__doc__, table, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
