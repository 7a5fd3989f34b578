"""Two local workers against one machine: `python -m benchmarks.cluster [--rows N]`.

At the usual size, each worker that trains has less memory than the table.
"""

import argparse
import json
import os
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.local_cluster import local_cluster, true_profits
from benchmarks.timing import run_command
from uplift_core import UpliftForest
from uplift_core.cli.main import main as liftboard
from uplift_core.data import demo
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.outcome import PLAIN
from uplift_core.parallel import row_blocks
from uplift_core.store.project import Project
from uplift_core.store.runs import require_run

ROWS, PARTITION_ROWS, BUDGET_A_HEAD = 8_000_000, 250_000, 0.3
WORKERS, MEMORY_LIMIT, USUAL_MEMORY = 2, 800 * 10**6, 2 * 10**9
COSTS = [
    "--value=80",
    "--margin=40%",
    "--contact-cost=5 off=0.1",
    "--contact-cost=10% off=0.1",
    "--conversion-cost=5 off=5",
    "--conversion-cost=10% off=10%",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="the audience has half as many")
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["LIFTBOARD_HOME"] = str(folder / "home")
        simulate(folder / "test", rows, first_seed=0)
        simulate(folder / "audience", rows // 2, first_seed=10_000)
        train(folder)
        score(folder, rows // 2)
        compare_forests(folder)


def simulate(folder: Path, rows: int, first_seed: int) -> None:
    folder.mkdir()
    for seed, block in enumerate(row_blocks(rows, PARTITION_ROWS), first_seed):
        table = demo.demo_test(block.stop - block.start, seed)
        table["customer_id"] = f"{seed:02d}" + table["customer_id"]
        table.to_parquet(folder / f"part-{seed:05d}.parquet", index=False)


def train(folder: Path) -> None:
    command = ["train", str(folder / "test"), f"--project={folder / 'project'}", *COSTS]
    with local_cluster(WORKERS, MEMORY_LIMIT, folder / "dask") as cluster:
        with timed("train, cluster"):
            trained = run([*command, f"--scheduler={cluster.scheduler_address}"])
        print(f"{trained['rows']:,} rows; peak of a worker {worker_peak(cluster):.0f} MB")
    print("held-out profit", trained["policies"][0]["profit"])


def score(folder: Path, rows: int) -> None:
    def make_list(place: str, *flags: str) -> bytes:
        out, budget = folder / "list.csv", f"--budget={BUDGET_A_HEAD * rows}"
        command = "score", folder / "project", folder / "audience", budget, "--holdout=10%"
        seconds, _ = run_command(*command, f"--out={out}", *flags)
        print(f"score {rows:,} rows, {place}: {seconds:.1f} s", flush=True)
        return out.read_bytes()

    with local_cluster(WORKERS, USUAL_MEMORY, folder / "dask") as cluster:
        scheduler = f"--scheduler={cluster.scheduler_address}"
        there = make_list("new workers", scheduler)
        again = make_list("the same workers again", scheduler)
        print(f"peak of a worker {worker_peak(cluster):.0f} MB")
    print("same list:", make_list("one machine") == there == again)


def worker_peak(cluster: Any) -> float:
    """In MB, on Linux."""
    with cluster.get_client() as client:
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return max(peaks.values()) * 1024e-6


def compare_forests(folder: Path) -> None:
    table = pd.read_parquet(folder / "test")
    print(f"the table in memory: {table.memory_usage(deep=True).sum() / 1e6:.0f} MB")
    forest = require_run(Project.open(folder / "project")).scorer(["forest"]).models["forest"].model
    rows = table[: len(table) * 4 // 5]
    with timed("the forest alone, one machine"):
        local = UpliftForest(control=demo.ARMS[0], random_state=0)
        local.fit(rows[forest.encoding_.names], rows["purchased"], rows["offer"])
    for name, model in (("cluster", forest), ("one machine", local)):
        print(f"{name}: {accuracy(model)}")


def accuracy(forest: UpliftForest) -> str:
    customers = demo.demo_audience(200_000, seed=1_000)
    truth = demo.true_chances(customers).to_numpy()
    chances = forest.predict_outcomes(customers)[list(demo.ARMS)].to_numpy()
    errors = (chances - truth)[:, 1:] - (chances - truth)[:, :1]
    pricing = NuisancePredictions(chances, None, {}).pricing(
        demo.ECONOMICS, demo.ARMS, customers, PLAIN
    )
    profits = true_profits(customers)
    earned = profits[np.arange(len(profits)), pricing.profit(chances).argmax(axis=1)].mean()
    return (
        f"uplift RMSE {np.sqrt((errors**2).mean()):.5f}, true profit {earned:.4f} "
        f"of a possible {profits.max(axis=1).mean():.4f}"
    )


def run(command: list[str]) -> dict:
    with redirect_stdout(StringIO()) as printed:
        if liftboard([*command, "--json"]):
            raise SystemExit(1)
    return json.loads(printed.getvalue())


@contextmanager
def timed(work: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"{work}: {time.perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
