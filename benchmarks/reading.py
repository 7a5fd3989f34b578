"""Reading and checking a clean CSV file, against pyarrow.csv.read_csv alone.

python -m benchmarks.reading [--rows N] [--shape criteo|crm|wide]
"""

import argparse
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing import median_seconds
from uplift_core.data.prepare import prepare
from uplift_core.data.roles import Roles
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table

BLOCK_ROWS = 100_000


def criteo_block(random: np.random.Generator, start: int, rows: int) -> dict[str, np.ndarray]:
    """Twelve long decimals, half of them nearly constant, and four flags."""
    columns = {f"f{place}": random.normal(10, 3, rows) for place in range(12)}
    for name in list(columns)[::2]:
        columns[name][random.random(rows) < 0.95] = 4.115453421277861
    treated, visit = random.random(rows) < 0.85, random.random(rows) < 0.047
    flags = {
        "treatment": treated,
        "outcome": visit,
        "conversion": visit & (random.random(rows) < 0.06),
        "exposure": treated & (random.random(rows) < 0.04),
    }
    return columns | {name: flag.astype(np.int8) for name, flag in flags.items()}


def crm_block(random: np.random.Generator, start: int, rows: int) -> dict[str, np.ndarray]:
    """An ID, a date, categories, counts and amounts: short cells, the harder case."""
    return {
        "customer_id": random.permutation(rows) + start + 10**7,
        "treatment": random.choice(["control", "5 off", "10 off"], rows),
        "outcome": (random.random(rows) < 0.05).astype(np.int8),
        "joined": np.datetime64("2020-01-01") + random.integers(0, 2000, rows),
        "region": random.choice(["north", "south", "east", "west"], rows),
        "channel": random.choice(["web", "shop", "phone"], rows),
        **{f"count{place}": random.poisson(5 * place + 1, rows) for place in range(4)},
        **{f"amount{place}": random.gamma(2, 50, rows).round(2) for place in range(6)},
    }


def wide_block(random: np.random.Generator, start: int, rows: int) -> dict[str, np.ndarray]:
    """300 features, each 30% blank. A fifth are categories of 3,000 values."""
    shops = np.array([f"shop {number}" for number in range(3000)])
    draws = [
        lambda: random.gamma(2, 50, rows).round(2),
        lambda: random.normal(size=rows).round(4),
        lambda: random.poisson(5, rows),
        lambda: random.integers(0, 2, rows),
        lambda: random.choice(shops, rows),
    ]
    features = {
        f"f{place}": pa.array(draws[place % len(draws)](), mask=random.random(rows) < 0.3)
        for place in range(300)
    }
    crm = crm_block(random, start, rows)
    return {name: crm[name] for name in ("customer_id", "treatment", "outcome")} | features


SHAPES = {"criteo": criteo_block, "crm": crm_block, "wide": wide_block}


def write(path: Path, shape: str, rows: int) -> None:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK_ROWS):
            block = SHAPES[shape](random, start, min(BLOCK_ROWS, rows - start))
            options = csv.WriteOptions(include_header=start == 0, quoting_style="none")
            csv.write_csv(pa.table(block), file, options)


def peak_gib() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**30 if sys.platform == "darwin" else 2**20)


def measure(path: Path, shape: str, rows: int, repeats: int) -> None:
    write(path, shape, rows)
    roles = Roles(treatment="treatment", outcome="outcome")
    ours = median_seconds(lambda: prepare(read_table(Source(str(path))), roles), repeats)
    peak = peak_gib()
    plain = median_seconds(lambda: csv.read_csv(path), repeats)
    print(
        f"{shape}: {rows:,} rows, {path.stat().st_size / 1e6:,.0f} MB. Read and checked in "
        f"{ours:.2f} s, pyarrow {plain:.2f} s, ratio {ours / plain:.2f}. Peak {peak:.2f} GiB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=SHAPES)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for shape in [args.shape] if args.shape else ["criteo", "crm"]:
            measure(Path(folder, f"{shape}.csv"), shape, args.rows, args.repeats)


if __name__ == "__main__":
    main()
