import json
import shutil

import pandas as pd
import pytest

from uplift_core.cli.main import main
from uplift_core.data import demo
from uplift_core.models.catalogue import ModelSpec
from uplift_core.reading.source import Source
from uplift_core.store.project import Project
from uplift_core.workflow import train as training


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    def train(test, roles=demo.ROLES, economics=demo.ECONOMICS, models=("s",), split="holdout"):
        folder = tmp_path_factory.mktemp("trained")
        test.to_csv(folder / "test.csv", index=False)
        source, specs = Source(str(folder / "test.csv")), tuple(map(ModelSpec.parse, models))
        request = training.TrainRequest(source, roles, specs, split=split, economics=economics)
        training.train(folder / "project", request)
        return Project.open(folder / "project")

    return train


@pytest.fixture(scope="session")
def trained(train):
    return train(demo.demo_test(6_000), split="folds")


@pytest.fixture(scope="session")
def audience():
    return demo.demo_audience(3_000)


class Desk:
    """A copy of a trained project, and the command line, in a folder of their own."""

    def __init__(self, project, folder, capsys):
        # A name that DuckDB would take for a pattern and a partition.
        self.path = shutil.copytree(project.path, folder / "arm=7 [a]")
        self.project, self.folder, self._capsys = Project.open(self.path), folder, capsys

    def save(self, frame, name="audience.csv"):
        frame.to_csv(self.folder / name, index=False)
        return name

    def run(self, command, *arguments):
        status = main([command, str(self.path), *map(str, arguments), "--json"])
        output = self._capsys.readouterr()
        assert status == 0, output.err
        return json.loads(output.out)

    def refusal(self, command, *arguments):
        assert main([command, str(self.path), *map(str, arguments)]) == 2
        return self._capsys.readouterr().err.splitlines()[-1]

    def score(self, frame, *arguments, policy="s", out="list.csv"):
        audience = [] if frame is None else [self.save(frame)]
        fixed = ["--out", out, "--ledger", "ledger.csv", "--policy", policy]
        return self.run("score", *audience, *fixed, *arguments)

    def read(self, name="list.csv"):
        ids = {"customer_id": str, "row": str}
        return pd.read_csv(self.folder / name, dtype=ids, keep_default_na=False)


@pytest.fixture
def desk_for(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda project: Desk(project, tmp_path, capsys)


@pytest.fixture
def desk(desk_for, trained):
    return desk_for(trained)
