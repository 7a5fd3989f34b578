"""Wall-clock time and peak memory."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

# A process inherits its parent's peak memory, so a small one stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def median_seconds(action: Callable[[], Any], repeats: int = 3) -> float:
    """After one call that loads the compiled kernels."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[1:]))


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak GiB of one `liftboard` command."""
    command = [sys.executable, "-m", "uplift_core.cli.main", *map(str, arguments)]
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *command], text=True)
    seconds, peak = map(float, printed.split())
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, peak * unit / 2**30
