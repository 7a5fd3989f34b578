"""Wall-clock time and peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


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
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 2**30
