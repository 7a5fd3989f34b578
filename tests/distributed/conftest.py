import pytest

from benchmarks.local_cluster import local_cluster, write_partitions
from uplift_core.data import demo


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed", reason="the dask extra is not installed")
    with local_cluster(2, 800 * 10**6, tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture(scope="package")
def workers(cluster):
    from uplift_core.distributed.workers import connect

    with connect(cluster.scheduler_address, patience=60) as connected:
        yield connected


@pytest.fixture(scope="package")
def test_table():
    """Sorted, so that most partitions hold one arm, and some no buyer."""
    return demo.demo_test(60_000).sort_values(["offer", "purchased"], ignore_index=True)


@pytest.fixture(scope="package")
def test_folder(test_table, tmp_path_factory):
    return write_partitions(test_table, tmp_path_factory.mktemp("data") / "test", 7)
