"""How often a sound test is stopped with a question, and how often a spoiled one is caught.

    python -m benchmarks.false_stops [--sound 1000] [--spoiled 40] [--seed 0]

Each test is simulated, saved as Parquet, read and prepared. No model is trained.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from uplift_core.arrays import Floats
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.data.summary import Summary
from uplift_core.errors import InputError
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table

SENT = pd.Timestamp("2025-06-02")
SPLITS = [
    *[(50, 50)] * 4,
    *[(10, 90), (15, 85), (20, 80), (5, 95), (30, 70), (90, 10), (1, 2)],
    *[(1, 1, 1), (1, 1, 1), (10, 45, 45), (20, 40, 40), (50, 25, 25), (1, 1, 1, 1), (1,) * 6],
]
OUTCOMES = ("yes/no", "yes/no", "zero-heavy amount", "steady amount", "count")
FEWEST_EXPECTED_EVENTS = 25

Random = np.random.Generator


@dataclass
class Simulated:
    """`amount` is what each customer spent after the send, whichever outcome the table has."""

    table: pd.DataFrame
    amount: Floats
    kind: str


def customers(rng: Random, rows: int, liking: Floats) -> pd.DataFrame:
    """Features of every awkward shape, many of them tied to `liking`, as the outcome is."""

    def tied(strength: float) -> Floats:
        return strength * liking + (1 - strength**2) ** 0.5 * rng.normal(size=rows)

    orders = rng.poisson(np.exp(0.5 + 0.7 * tied(0.5)))
    basket = np.exp(3.5 + rng.uniform(0.3, 1.5) * tied(0.3))
    recent = rng.binomial(orders, 0.4)
    idle = np.ceil(np.exp(4.3 - 0.9 * tied(0.5))).clip(1, 2000)
    columns = {
        "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 85, rows)),
        "orders_12m": orders,
        "orders_3m": recent,
        "spend_12m": (orders * basket).round(2),
        "spend_3m": (recent * basket).round(2),
        "average_basket": np.where(orders > 0, basket.round(2), np.nan),
        "days_since_last_order": idle,
        "last_order_date": (SENT - pd.to_timedelta(idle, "D")).date,
        "joined": (SENT - pd.to_timedelta(idle + rng.integers(0, 3000, rows), "D")).date,
        "has_app": (tied(0.4) > 0.5).astype(int),
        "vip": (tied(0.6) > 1.9).astype(int),
        "region": rng.choice(["N", "S", "E", "W"], rows),
        "country": rng.choice(["NO", "SE", "DK"], rows),
        "store": rng.integers(100, 100 + rng.choice([8, 60, 400]), rows),
        "tier": np.array(["basic", "silver", "gold"])[np.digitize(tied(0.6), [0.3, 1.3])],
    }
    for number in range(rng.choice([0, 0, 5, 20, 80])):
        skewed = np.exp(rng.uniform(0.2, 2) * tied(rng.uniform(0, 0.3)))
        columns[f"x{number}"] = (skewed * (rng.random(rows) < rng.choice([0.02, 0.3, 1]))).round(3)
    kept = [name for name in columns if name in ("age", "spend_12m") or rng.random() < 0.7]
    return pd.DataFrame({"customer_id": np.arange(rows) + 1000} | {n: columns[n] for n in kept})


def sound_test(rng: Random, rows: int, split: tuple[int, ...], kind: str, lift: float) -> Simulated:
    shares, liking = np.array(split) / sum(split), rng.normal(size=rows)
    arm = rng.choice(len(split), rows, p=shares)
    table = customers(rng, rows, liking)
    table["group"] = np.array(["control", *(f"offer {n}" for n in range(1, len(split)))])[arm]
    effect = lift * (arm > 0) * rng.choice([np.ones(rows), 2.0 * (liking > 0)])
    rate = max(rng.choice([0.01, 0.03, 0.1, 0.3]), FEWEST_EXPECTED_EVENTS / rows / shares.min())
    chance = expit(logit(min(rate, 0.5)) + rng.uniform(0.3, 2) * liking + effect)
    bought = rng.random(rows) < chance
    amount = (bought * np.exp(3.5 + 0.3 * liking + 0.6 * rng.normal(size=rows))).round(2)
    if kind == "steady amount":
        amount = (np.exp(4 + 0.7 * liking + 0.23 * rng.normal(size=rows)) * (1 + effect / 4)).round(
            2
        )
    if kind == "yes/no":
        table["purchased"] = bought.astype(int)
    elif kind == "count":
        table["conversions"] = bought * (1 + rng.poisson(chance))
    else:
        table["revenue"] = amount
    if rng.random() < 0.4:
        # It predicts a steady amount at about r = 0.9.
        last_year = np.exp(4 + 0.7 * liking + 0.2 * rng.normal(size=rows))
        table[rng.choice(["last_year_spend", "value_index"])] = last_year.round(2)
    if rng.random() < 0.2:
        table["send_date"] = (SENT + pd.to_timedelta(rng.integers(0, 5, rows), "D")).date
    return Simulated(table, amount, kind)


def spoil(make: Callable[[Random, Simulated, Floats], object]) -> "Spoiler":
    """Adds `bad`, made from an earlier figure that the table has too. Neither name tells."""

    def spoiled(rng: Random, test: Simulated) -> pd.DataFrame:
        before = rng.lognormal(4, 0.8, len(test.table)).round(2)
        return test.table.assign(m1=before, bad=make(rng, test, before))

    return spoiled


def last_order(rng: Random, test: Simulated, before: Floats) -> object:
    rows = len(before)
    days = np.where(test.amount > 0, rng.integers(0, 14, rows), -rng.integers(1, 365, rows))
    days = np.where(rng.random(rows) < rng.uniform(0, 0.3), rng.integers(14, 45, rows), days)
    return (SENT + pd.to_timedelta(days, "D")).date


def total_with_other_orders(rng: Random, test: Simulated, before: Floats) -> Floats:
    others = (rng.random(len(before)) < 0.25) * rng.gamma(4, 12, len(before))
    return (before + test.amount + others).round(2)


def near_copy(rng: Random, test: Simulated, before: Floats) -> Floats:
    is_odd = rng.random(len(before)) < 0.03 * np.where(test.amount > 0, 1, np.mean(test.amount > 0))
    return np.where(is_odd, 45.0 * (test.amount == 0), test.amount)


def counter(rng: Random, test: Simulated, before: Floats) -> Floats:
    return 1.0 + rng.poisson(1.2, len(before)) + (test.amount > 0)


def redrawn(test: Simulated, mailed: object, marks: object) -> pd.DataFrame:
    return test.table.assign(group=np.where(np.asarray(mailed), "offer 1", "control"), bad=marks)


def ramp(rng: Random, test: Simulated) -> pd.DataFrame:
    late = rng.random(len(test.table)) < 0.5
    return redrawn(test, rng.random(len(late)) < np.where(late, 0.7, 0.3), late + 1)


def exemption(rng: Random, test: Simulated) -> pd.DataFrame:
    exempt = rng.random(len(test.table)) < rng.uniform(0.02, 0.2)
    return redrawn(test, exempt | (test.table["group"] != "control"), exempt.astype(int))


def by_groups(rng: Random, test: Simulated) -> pd.DataFrame:
    groups = rng.choice([10, 40, 200])
    blurred = pd.Series(np.sign(test.amount) + rng.normal(0, 1.5, len(test.table)))
    group = (blurred.rank(method="first").to_numpy() - 1) * groups // len(blurred)
    return redrawn(test, (rng.permutation(groups) % 2)[group.astype(int)], group + 500)


def lost_rows(rng: Random, test: Simulated) -> pd.DataFrame:
    lost = (test.table["group"] != "control") & (
        rng.random(len(test.table)) < rng.uniform(0.1, 0.3)
    )
    return test.table[~(lost & (test.amount == 0))]


Spoiler = Callable[[Random, Simulated], pd.DataFrame]
ANY_OUTCOME: dict[str, Spoiler] = {
    "running total": spoil(lambda rng, test, before: (before + test.amount).round(2)),
    "difference": spoil(lambda rng, test, before: (test.amount - before).round(2)),
    "ratio": spoil(lambda rng, test, before: (test.amount / before).round(3)),
    "points, at 3 a unit": spoil(lambda rng, test, before: (3 * (before + test.amount)).round()),
    "near copy": spoil(near_copy),
    "changed split": ramp,
    "exemption": exemption,
}
RARE_OUTCOME: dict[str, Spoiler] = {
    "total with other orders": spoil(total_with_other_orders),
    "date after the send": spoil(last_order),
    "counter, with no earlier count": spoil(counter),
    "drawn by groups": by_groups,
    "10% to 30% of an arm lost": lost_rows,
}


def prepared(table: pd.DataFrame, folder: Path) -> Summary | InputError:
    table.to_parquet(folder / "test.parquet")
    try:
        return prepare(read_table(Source(str(folder / "test.parquet"))), Roles()).summary
    except InputError as error:
        return error


def false_stops(count: int, seed: int, folder: Path) -> None:
    stops: Counter[str] = Counter()
    stopped = dropped = 0
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        rows = int(np.exp(rng.uniform(np.log(2_000), np.log(100_000))))
        split, kind = SPLITS[rng.integers(len(SPLITS))], str(rng.choice(OUTCOMES))
        test = sound_test(rng, rows, split, kind, rng.choice([0, 0.2, 0.6]))
        found = prepared(test.table, folder)
        reasons = [str(found)] if isinstance(found, InputError) else [c.name for c in found.stops]
        stops.update(reasons)
        stopped += bool(reasons)
        dropped += not reasons and isinstance(found, Summary) and bool(found.leaks)
    print(f"Sound tests: {count:,}. Stopped: {stopped} ({stopped / count:.1%}) {dict(stops)}")
    print(f"Not stopped, but with an honest column left out as a leak: {dropped}")


def catches(count: int, seed: int, folder: Path) -> None:
    print("| fault | caught, with no true effect | caught, with one |\n|---|---|---|")
    for place, (fault, spoiler) in enumerate((ANY_OUTCOME | RARE_OUTCOME).items()):
        caught = Counter[bool]()
        for number in range(count):
            rng, has_effect = np.random.default_rng([seed, place, number]), bool(number % 2)
            kinds = OUTCOMES[:4] if fault in ANY_OUTCOME else OUTCOMES[:3]
            rows, kind = int(rng.integers(5_000, 30_000)), str(rng.choice(kinds))
            test = sound_test(rng, rows, (50, 50), kind, 0.3 * has_effect)
            found = prepared(spoiler(rng, test), folder)
            is_used = isinstance(found, Summary) and not found.stops and "bad" not in found.leaks
            caught[has_effect] += not is_used
        print(f"| {fault} | {caught[False]} of {-(-count // 2)} | {caught[True]} of {count // 2} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sound", type=int, default=1000, help="the number of sound tests")
    parser.add_argument("--spoiled", type=int, default=40, help="the number for each fault")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.sound:
            false_stops(args.sound, args.seed, Path(folder))
        if args.spoiled:
            catches(args.spoiled, args.seed, Path(folder))


if __name__ == "__main__":
    main()
