"""Simulated campaigns, from a fresh test to the measured result, against the known truth.

    python -m benchmarks.campaigns [--campaigns 210] [--models s,t] [--keep FILE] [--seconds N]

Each campaign draws a coupon test, trains on it, and makes a list for a new audience under a binding
budget, with a hold-out and sometimes a random slice. Then its customers buy or not, and the
campaign is measured. They do so many times over for the chance of passing the budget. With --keep,
results are added to FILE, so that a run cut short by --seconds can be carried on.
"""

import argparse
import json
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from uplift_core.campaign.ledger import LEDGER
from uplift_core.campaign.measurement import Measurer
from uplift_core.campaign.record import SENT
from uplift_core.campaign.request import ListRequest, OutcomeOptions, Outcomes
from uplift_core.data import demo
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.store.runs import Run
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.plan import Split
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.planning import plan_campaign
from uplift_core.workflow.train import TrainRequest, train

TEST_ROWS, AUDIENCE_ROWS = 10_000, 30_000
SETUPS = (
    *((model, "folds") for model in ("auto", "s", "t")),
    *((model, "holdout") for model in ("auto", "s", "t", "forest")),
)
# With no limit, the best policy would spend about 1.7 a head.
BUDGETS_PER_HEAD = (0.3, 0.5, 0.7, 0.9, 1.1)
REPLAYS = 200

# Among hundreds of sound tests, one is asked about by chance.
ROLES = replace(demo.ROLES, before_send=tuple(demo.demo_customers(1, 0).columns[1:]))


def trained(model: str, split: Split, seed: int, folder: Path) -> tuple[Run, DRScores]:
    demo.demo_test(TEST_ROWS, seed).drop(columns="order_value").to_parquet(folder / "test")
    test, models = Source(str(folder / "test")), (ModelSpec(model, model),)
    request = TrainRequest(
        test, ROLES, models=models, seed=seed, split=split, economics=demo.ECONOMICS
    )
    run = train(folder / "project", request)
    return run, DRScores(run.study, demo.ECONOMICS)


def draw_audience(seed: int, drifted: bool) -> pd.DataFrame:
    """A drifted audience has far more bargain hunters than the test had."""
    pool = demo.demo_audience(3 * AUDIENCE_ROWS, seed)
    weight = 0.15 + pool["share_bought_on_sale"] if drifted else np.ones(len(pool))
    order = np.argsort(np.random.default_rng([seed, 3]).exponential(size=len(pool)) / weight)
    return pool.iloc[np.asarray(order)[:AUDIENCE_ROWS]].reset_index(drop=True)


def true_totals(audience: pd.DataFrame, arm: np.ndarray) -> tuple[float, float]:
    """Expected profit and spend, given each customer's place in the demo's arms."""
    chances, rows = demo.true_chances(audience).to_numpy(), np.arange(len(arm))
    prices, value = demo.ECONOMICS.prices(demo.ARMS), float(demo.ECONOMICS.value)
    profit, spend = prices.profit(value * chances, chances), prices.spend(value * chances, chances)
    return float((profit[rows, arm] - profit[:, 0]).sum()), float(spend[rows, arm].sum())


def replayed_spend(audience: pd.DataFrame, arm: np.ndarray, seed: int) -> np.ndarray:
    """Real spend, had the same list been sent REPLAYS times."""
    sent = np.flatnonzero(arm)
    chance = demo.true_chances(audience).to_numpy()[sent, arm[sent]]
    prices, value = demo.ECONOMICS.prices(demo.ARMS), float(demo.ECONOMICS.value)
    replays = (np.random.default_rng([seed, n]).random(len(sent)) < chance for n in range(REPLAYS))
    return np.array([prices.spend(value * bought, bought, arm[sent]).sum() for bought in replays])


def one_campaign(setups: list[tuple[str, Split]], number: int) -> dict[str, object]:
    (model, split), drifted = setups[number % len(setups)], number % 2 == 1
    random_share = 0.05 * (number % 3 == 2)
    budget = AUDIENCE_ROWS * BUDGETS_PER_HEAD[number % len(BUDGETS_PER_HEAD)]
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        run, dr_scores = trained(model, split, 3 * number, folder)
        audience = draw_audience(3 * number + 1, drifted)
        audience.to_parquet(folder / "audience")
        request = ListRequest(
            Source(str(folder / "audience")), holdout=0.1, random_share=random_share, seed=number
        )
        targeting = Targeting(model, budget)
        record = plan_campaign(run, dr_scores.economics, targeting, request, folder, folder)

        ledger = pd.read_parquet(folder / LEDGER)
        in_demo = np.array([demo.ARMS.index(name) for name in record.arm_names])
        arm = in_demo[ledger["arm"] * ledger["status"].isin(SENT)]
        bought, _ = demo.demo_outcomes(audience, arm, 3 * number + 2)
        audience.loc[bought == 1, ["customer_id"]].assign(bought=1).to_parquet(folder / "orders")
        source = Source(str(folder / "orders"))
        outcomes = Outcomes(source, "bought", options=OutcomeOptions(as_is=True))
        measurer = Measurer(record, dr_scores, run.dataset.summary, folder / LEDGER, date.today())
        with measurer.matched(read_table(source), outcomes, folder) as matched:
            result = measurer.measure(matched)
    profit, spend = true_totals(audience, arm)
    forecast, real_spend = record.forecast, replayed_spend(audience, arm, number)
    return {
        "number": number,
        "model": model,
        "split": split,
        "audience": "drifted" if drifted else "like the test",
        "slice": "with a slice" if random_share else "no slice",
        "binding": forecast.spend.high > 0.99 * budget,
        "over budget": float(np.mean(real_spend > budget)),
        "stated chance of that": record.chance_over_budget,
        "true spend / budget": spend / budget,
        "forecast covers": forecast.profit.low <= profit <= forecast.profit.high,
        "measurement covers": result.profit.low <= profit <= result.profit.high,
        "spend range covers": forecast.spend.low <= result.spend <= forecast.spend.high,
        "forecast / true": forecast.profit.value / profit,
        "list's sum / true": forecast.predicted_profit / profit,
        "measured / true": result.profit.value / profit,
    }


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    results = results.copy()
    of_budget = ["over budget", "stated chance of that", "true spend / budget"]
    results.loc[~results["binding"], of_budget] = np.nan
    kinds = ["model", "split", "audience", "slice"]
    figures = results.drop(columns=["number", *kinds]).astype(float)
    groups = {"all": figures}
    for column in kinds:
        groups |= dict(iter(figures.groupby(results[column])))
    return pd.DataFrame(
        {name: {"campaigns": len(own), **own.mean()} for name, own in groups.items()}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=210)
    parser.add_argument("--models", default="auto,s,t,forest")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seconds", type=float, default=np.inf)
    args = parser.parse_args()
    os.environ["LIFTBOARD_THREADS"] = "1"
    results = json.loads(args.keep.read_text()) if args.keep and args.keep.exists() else []
    setups = [setup for setup in SETUPS if setup[0] in args.models.split(",")]
    deadline = time.monotonic() + args.seconds
    with ProcessPoolExecutor() as pool:
        for result in pool.map(partial(one_campaign, setups), range(len(results), args.campaigns)):
            results.append(result)
            if time.monotonic() > deadline:
                pool.shutdown(cancel_futures=True)
                break
    if args.keep:
        args.keep.write_text(json.dumps(results))
    print(summarise(pd.DataFrame(results)).round(3).to_string())


if __name__ == "__main__":
    main()
