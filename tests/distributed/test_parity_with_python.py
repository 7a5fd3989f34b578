"""A cluster scores by one machine's method, so it must give Python's list. It trains by another."""

import pandas as pd
import pytest

from benchmarks.local_cluster import write_partitions
from tests.api.coupons import AUDIENCE, KEYWORDS, TEST, liftboard
from uplift_core import analyse


def test_a_cluster_gives_pythons_list_and_forecast(cluster, tmp_path):
    study = analyse(TEST, **KEYWORDS)
    study.save(tmp_path / "project")
    listed = study.allocate(AUDIENCE, budget=400, holdout=0.1, seed=3)
    printed = liftboard(
        *("score", tmp_path / "project", write_partitions(AUDIENCE, tmp_path / "audience", 3)),
        *("--budget", 400, "--holdout", 0.1, "--seed", 3, "--out", tmp_path / "list.csv"),
        *("--scheduler", cluster.scheduler_address),
    )
    written = pd.read_csv(tmp_path / "list.csv").set_axis(listed.index)
    assert len(listed) > 50 and printed["policy"] == listed.attrs["policy"]
    pd.testing.assert_frame_equal(listed, written, check_dtype=False, atol=1e-4)
    for figure in ("spend", "profit"):
        assert printed[figure] == pytest.approx(listed.attrs[figure])
