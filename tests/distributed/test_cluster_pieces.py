"""What needs no running cluster."""

import socket
import sys
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from uplift_core.cli.main import main
from uplift_core.distributed.shards import count_shards
from uplift_core.distributed.workers import connect
from uplift_core.errors import InputError
from uplift_core.metrics.estimate import Moments
from uplift_core.reading.source import Source
from uplift_core.reading.table import read_table


def test_moments_of_unlike_parts_add_up_to_those_of_the_whole():
    values = np.sort(np.random.default_rng(0).lognormal(size=1_000)) + 1e6
    summed = Moments.of(values[:1]) + Moments.of(values[1:900]) + Moments.of(values[900:])
    assert asdict(summed) == pytest.approx(asdict(Moments.of(values)))


def test_less_memory_means_more_shards():
    assert count_shards(10**8, 12, None, 4_000_000) == 25
    assert count_shards(10**8, 300, 10**9, 4_000_000) == 334


def test_a_folder_reads_as_one_table_with_the_columns_that_its_folders_name(tmp_path):
    table = pd.DataFrame({"id": ["007", "008", "009"], "offer": ["10% off", "10% off", "none"]})
    table.to_parquet(tmp_path / "test", partition_cols=["offer"])
    (tmp_path / "test" / "_temporary").mkdir()
    table.to_parquet(tmp_path / "test" / "_temporary" / "unfinished.parquet")
    read = read_table(Source(str(tmp_path / "test")))
    assert {name: read.text(name).tolist() for name in read.names} == table.to_dict("list")


def test_a_folder_of_unlike_files_or_of_links_to_others_is_refused(tmp_path):
    (folder := tmp_path / "test").mkdir()
    pd.DataFrame({"a": [1]}).to_parquet(folder / "1.parquet")
    pd.DataFrame({"b": [1]}).to_parquet(folder / "2.parquet")
    with pytest.raises(InputError, match='differ in "a", "b"'):
        read_table(Source(str(folder)))
    (folder / "2.parquet").rename(tmp_path / "2.parquet")
    (folder / "2.parquet").symlink_to(tmp_path / "2.parquet")
    with pytest.raises(InputError, match="outside its folder"):
        read_table(Source(str(folder)))


def test_without_dask_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"dask\[distributed\]"), connect("unused"):
        pass


def test_a_scheduler_that_does_not_answer_is_named():
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        with pytest.raises(InputError, match=f"answers at {address}"), connect(address, 0.3):
            pass
    with pytest.raises(InputError, match="an address like"), connect(""):
        pass


def test_only_the_forest_trains_on_a_cluster(tmp_path, capsys):
    command = ["train", str(tmp_path), f"--project={tmp_path}/p", "--scheduler=unused"]
    assert main([*command, "--models=auto,forest"]) == 2
    assert "Only the forest" in capsys.readouterr().err
    assert not (tmp_path / "p").exists()
