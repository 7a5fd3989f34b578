"""How often `measure` stops a sound file of orders, and how often a faulty one.

    python -m benchmarks.measuring [--campaigns 40] [--first 0]

Each campaign has a fresh test and audience, of varied size, base rate, outcome, policy, budget and
hold-out. A third of the audiences are unlike their test. Each sound file has a season of its own.
"""

import argparse
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from uplift_core.campaign.ledger import LEDGER
from uplift_core.campaign.measurement import Measurer
from uplift_core.campaign.record import SENT
from uplift_core.campaign.request import ListRequest, OutcomeOptions, Outcomes
from uplift_core.data.roles import Roles
from uplift_core.economics import Economics
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.questions import Unanswered
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table
from uplift_core.store.runs import Run
from uplift_core.study.doubly_robust import DRScores
from uplift_core.study.targeting import Targeting
from uplift_core.workflow.planning import plan_campaign
from uplift_core.workflow.train import TrainRequest, train

SEND_DAY, WINDOW = date(2025, 3, 3), 14
SOUND_FILES = 10
# A season multiplies the chance of buying, and apart from that the size of an order.
SEASON_RATE, SEASON_SIZE = 1.35, 1.25
Random = np.random.Generator
FAULTS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "a tenth of the orders": lambda orders: orders[::10],
    "half of the orders": lambda orders: orders[orders["customer_id"] % 2 == 0],
    "the first half of the days": lambda orders: orders[
        orders["order_date"] < SEND_DAY + timedelta(WINDOW // 2)
    ],
    "only the contacted": lambda orders: orders[orders["mailed"]],
    "in cents": lambda orders: orders.assign(revenue=(orders["revenue"] * 100).round()),
}


def draw_customers(rows: int, random: Random, shift: float = 0) -> pd.DataFrame:
    traits = {"loyalty": random.normal(shift, 1, rows), "thrift": random.normal(0, 1, rows)}
    return pd.DataFrame({"customer_id": np.arange(1, rows + 1), **traits})


def draw_orders(
    people: pd.DataFrame, mailed: np.ndarray, base: float, random: Random, season: bool = False
) -> pd.DataFrame:
    rate, size = np.array([SEASON_RATE, SEASON_SIZE]) ** (season * random.uniform(-1, 1, 2))
    loyalty, thrift = people["loyalty"].to_numpy(), people["thrift"].to_numpy()
    odds = base * np.exp(0.7 * loyalty - 0.3 * thrift + mailed * (0.3 + 0.5 * thrift))
    bought = random.random(len(people)) < rate * odds / (1 + odds)
    buyer = np.repeat(np.arange(len(people)), bought * (1 + random.poisson(0.3, len(people))))
    amounts = size * random.lognormal(3.7 + 0.2 * loyalty[buyer], 0.7)
    days = random.integers(0, WINDOW, len(buyer))
    return pd.DataFrame(
        {
            "order_id": np.arange(len(buyer)),
            "customer_id": people["customer_id"].to_numpy()[buyer],
            "order_date": [SEND_DAY + timedelta(int(day)) for day in days],
            "revenue": amounts.round(2),
            "mailed": mailed[buyer],
        }
    )


def trained(base: float, is_yes_no: bool, random: Random, folder: Path) -> tuple[Run, DRScores]:
    test = draw_customers(random.choice([4_000, 10_000, 20_000]), random)
    mailed = random.random(len(test)) < random.choice([0.5, 0.8])
    revenue = draw_orders(test, mailed, base, random).groupby("customer_id")["revenue"].sum()
    test["revenue"] = test["customer_id"].map(revenue).fillna(0)
    test["group"] = np.where(mailed, "mail", "control")
    if is_yes_no:
        test["purchased"] = (test["revenue"] > 0).astype(int)
    test.to_parquet(folder / "test")
    roles = Roles(outcome="purchased" if is_yes_no else "revenue", features=("loyalty", "thrift"))
    economics = Economics("revenue" if is_yes_no else 1.0, contact_cost={"mail": 10 * base})
    source, models = Source(str(folder / "test")), (ModelSpec("s", "s"),)
    request = TrainRequest(source, roles, models=models, split="folds", economics=economics)
    run = train(folder / "project", request)
    return run, DRScores(run.study, economics)


def one_campaign(number: int, folder: Path) -> list[dict[str, object]]:
    random, is_unlike = np.random.default_rng(number), number % 3 == 2
    base = random.choice([0.02, 0.05, 0.1, 0.3])
    run, dr_scores = trained(base, number % 2 == 0, random, folder)
    shift = is_unlike * random.choice([-0.6, 0.6])
    audience = draw_customers(random.choice([5_000, 20_000, 50_000]), random, shift)
    audience.to_parquet(folder / "audience")
    holdout = random.choice([0.05, 0.1, 0.2])
    request = ListRequest(Source(str(folder / "audience")), holdout=holdout, seed=number)
    policy = str(random.choice(["s", "s", "everyone:mail", "likely-buyers"]))
    targeting = Targeting(policy, base * len(audience) if number % 5 < 2 else None)
    record = plan_campaign(run, dr_scores.economics, targeting, request, folder, folder)
    if not record.can_be_measured:
        return []
    mailed = pd.read_parquet(folder / LEDGER)["status"].isin(SENT).to_numpy()
    measurer = Measurer(record, dr_scores, run.dataset.summary, folder / LEDGER, SEND_DAY)

    def stop(orders: pd.DataFrame) -> str:
        orders.drop(columns="mailed").to_parquet(folder / "orders", index=False)
        source = Source(str(folder / "orders"))
        outcomes = Outcomes(source, options=OutcomeOptions(sent=SEND_DAY, window=WINDOW))
        try:
            with measurer.matched(read_table(source), outcomes, folder):
                return ""
        except Unanswered as asked:
            return str(asked)

    sound = "sound, audience unlike the test" if is_unlike else "sound"
    files = [(sound, draw_orders(audience, mailed, base, random, True)) for _ in range(SOUND_FILES)]
    files += [(name, spoil(files[0][1])) for name, spoil in FAULTS.items()]
    return [{"campaign": number, "file": name, "stop": stop(orders)} for name, orders in files]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="the first campaign's seed")
    args, results = parser.parse_args(), []
    for number in range(args.first, args.first + args.campaigns):
        with TemporaryDirectory() as folder:
            results += one_campaign(number, Path(folder))
    files = pd.DataFrame(results).assign(stopped=lambda each: each["stop"] != "")
    for each in files[files["stopped"] & files["file"].str.startswith("sound")].itertuples():
        print(f"Campaign {each.campaign}: {each.stop}")
    print(files.groupby("file", sort=False)["stopped"].agg(["size", "sum", "mean"]))


if __name__ == "__main__":
    main()
