"""One tiny project, really trained and with a campaign, of which each test gets a copy."""

import json
import shutil

import pytest

from tests.faults.tiny import TRAIN
from uplift_core.cli.main import main
from uplift_core.data import demo
from uplift_core.store.home import Home


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    demo.demo_test(1500).to_csv(folder / "test.csv", index=False)
    audience = demo.demo_audience(1000)
    audience.to_csv(folder / "audience.csv", index=False)
    audience[["customer_id"]][::4].assign(purchased=1).to_csv(folder / "orders.csv", index=False)
    campaign = "--campaign", "May", "--holdout", "20%", "--random", "20%", "--policy", "t"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(TRAIN) == 0
        assert main(["score", "project", "audience.csv", "--out", "may.csv", *campaign]) == 0
    return folder


@pytest.fixture
def project(original, tmp_path, monkeypatch):
    """The copy is `project` in the current folder, beside its test, audience and orders."""
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "desk"))
    return Home().link("project")


@pytest.fixture
def liftboard(capsys):
    """Runs a command, and gives its JSON, or the message with which it refused."""

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert status in {0, 2}
        return printed.err.splitlines()[-1] if status else json.loads(printed.out)

    return run
