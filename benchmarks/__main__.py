"""Every benchmark, one after another: `make benchmark`."""

import subprocess
import sys

NAMES = (
    "forest_speed",
    "learner_speed",
    "curves",
    "reading",
    "scale",
    "redraw",
    "accuracy",
    "studies",
    "rebalancing",
    "verdicts",
    "real_data",
    "false_stops",
    "campaigns",
    "measuring",
    "cluster",
    "creep",
)

for name in sys.argv[1:] or NAMES:
    print(f"\n== {name} ==", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
