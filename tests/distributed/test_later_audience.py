"""An audience's day is worked out once, from all its partitions."""

import pandas as pd

from benchmarks.local_cluster import write_partitions
from tests.campaign.dated_customers import LATER, ROWS, SENT, customers, train
from uplift_core.cli.main import main


def test_partitions_that_are_sorted_by_date_share_one_day(cluster, tmp_path, capsys):
    project = train(tmp_path, *customers(8_000, 0, SENT))
    audience, responds = customers(ROWS, 1, LATER)
    in_cents = audience.assign(spend=audience.spend * 100).sort_values("last_order")
    folder, out = write_partitions(in_cents, tmp_path / "audience", 5), tmp_path / "list.csv"
    command = ["score", str(project), str(folder), f"--out={out}"]
    command += ["--scheduler", cluster.scheduler_address]
    assert main(command) == 2
    assert "--rescale spend=1/100" in capsys.readouterr().err
    assert main([*command, "--rescale", "spend=1/100"]) == 0
    assert f"days before {LATER}" in capsys.readouterr().out
    assert (audience["id"].isin(pd.read_csv(out)["id"]) == responds).mean() > 0.97
