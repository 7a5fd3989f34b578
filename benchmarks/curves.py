"""All three curves and the AUUC table, against scikit-uplift's `qini_auc_score` alone."""

import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np

from benchmarks.peers import PEER_PYTHON
from uplift_core.metrics.curves import area_table, auuc_table, curve_frame, uplift_curve
from uplift_core.metrics.ranking import Ranking

ROWS = 2_800_000
REPEATS = 3
PEER_TIMING = f"""
import sys, timeit, numpy
from sklift.metrics import qini_auc_score
y, treated, score = numpy.load(sys.argv[1]).values()
print(min(timeit.repeat(lambda: qini_auc_score(y, score, treated), number=1, repeat={REPEATS})))
"""


def main() -> None:
    random = np.random.default_rng(0)
    score = random.normal(0.01, 0.01, ROWS)
    treated = (random.random(ROWS) < 0.85).astype(int)
    y = (random.random(ROWS) < 0.04 + score * treated).astype(int)

    def from_one_ranking() -> None:
        ranking = Ranking.checked(y, treated, score)
        curve_frame(ranking.curves)
        area_table(ranking)

    def from_two_calls() -> None:
        uplift_curve(y, treated, score)
        auuc_table(y, treated, score)

    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.npz")
        np.savez(rows, y, treated, score)
        peer = float(subprocess.check_output([PEER_PYTHON, "-Wignore", "-c", PEER_TIMING, rows]))
    print(f"{ROWS:,} rows, best of {REPEATS}")
    print(f"scikit-uplift's qini_auc_score: {peer:.3f} s")
    ours = {
        "three curves and the table, sorted once": from_one_ranking,
        "uplift_curve, then auuc_table": from_two_calls,
    }
    for name, work in ours.items():
        seconds = min(timeit.repeat(work, number=1, repeat=REPEATS))
        print(f"{name}: {seconds:.3f} s, {peer / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()
