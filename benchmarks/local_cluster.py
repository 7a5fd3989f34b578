"""Worker processes on this machine's loopback address, and simulated partitions for them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from uplift_core.data import demo
from uplift_core.economics import over_nothing
from uplift_core.models.nuisances import NuisancePredictions
from uplift_core.outcome import PLAIN

LOOPBACK = "127.0.0.1"


def local_cluster(workers: int, memory_limit: int, folder: Path, processes: bool = True) -> Any:
    """Every address is given: left to find one, Dask asks for the route to an outside host."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp://",
        host=LOOPBACK,
        scheduler_port=0,
        dashboard_address=None,
        # With the dashboard off there is still a small HTTP server.
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
        memory_limit=memory_limit,
        local_directory=str(folder),
    )


def write_partitions(table: pd.DataFrame, folder: Path, count: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(np.array_split(np.arange(len(table)), count)):
        table.iloc[rows].to_parquet(folder / f"part-{number:03d}.parquet", index=False)
    return folder


def true_profits(customers: pd.DataFrame) -> np.ndarray:
    """(rows, arms): what each arm of the demo really earns over sending nothing."""
    chances = demo.true_chances(customers).to_numpy()
    pricing = NuisancePredictions(chances, None, {}).pricing(
        demo.ECONOMICS, demo.ARMS, customers, PLAIN
    )
    return over_nothing(pricing.profit(chances))
