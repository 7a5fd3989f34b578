"""Two local workers, each with less memory than the table, against one machine."""

import json
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.local_cluster import local_cluster, true_profits
from uplift_core import UpliftForest
from uplift_core.cli.main import main as liftboard
from uplift_core.data import demo
from uplift_core.models.footing import Outlook
from uplift_core.project.runs import require_run
from uplift_core.project.store import Project

PARTITION_ROWS, TEST_PARTITIONS, AUDIENCE_PARTITIONS = 250_000, 32, 4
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate(folder)
        measure(folder)


def simulate(folder: Path) -> None:
    for name in ("test", "audience"):
        (folder / name).mkdir()
    for number in range(TEST_PARTITIONS + AUDIENCE_PARTITIONS):
        table = demo.demo_test(PARTITION_ROWS, seed=number)
        table["customer_id"] = f"{number:02d}" + table["customer_id"]
        name = "test" if number < TEST_PARTITIONS else "audience"
        table.to_parquet(folder / name / f"part-{number:03d}.parquet", index=False)


def measure(folder: Path) -> None:
    project = str(folder / "project")
    score = ["score", project, str(folder / "audience"), "--budget=300000"]
    with local_cluster(WORKERS, MEMORY_LIMIT, folder / "dask") as cluster:
        there = f"--scheduler={cluster.scheduler_address}"
        with timed("train, cluster"):
            trained = run(["train", str(folder / "test"), f"--project={project}", *COSTS, there])
        with cluster.get_client() as client:
            peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        print(f"{trained['rows']:,} rows; peak of a worker {max(peaks.values()) * 1024e-6:.0f} MB")
        print("held-out profit", trained["policies"][0]["profit"])
    with local_cluster(WORKERS, USUAL_MEMORY, folder / "dask") as cluster:
        there = f"--scheduler={cluster.scheduler_address}"
        with timed("score, cluster"):
            run([*score, f"--out={folder / 'there.csv'}", there])
    with timed("score, one machine"):
        run([*score, f"--out={folder / 'here.csv'}"])
    print("same list:", (folder / "here.csv").read_bytes() == (folder / "there.csv").read_bytes())

    table = pd.read_parquet(folder / "test")
    print(f"the table in memory: {table.memory_usage(deep=True).sum() / 1e6:.0f} MB")
    forest = require_run(Project.open(project)).scorer(["forest"]).models["forest"].model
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
    pricing = Outlook(chances, None, {}).pricing(demo.ECONOMICS, demo.ARMS, customers, False)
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
