"""Makes the stored project of the present format: `python -m tests.stored_project.make`.

Once a format is released its project is never made again, since opening it is the test.
"""

import io
import json
import os
import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from tests.faults.tiny import results_of
from uplift_core.cli.main import main
from uplift_core.data import demo
from uplift_core.models.catalogue import CATALOGUE
from uplift_core.store.archive import snapshot
from uplift_core.store.campaigns import open_campaign
from uplift_core.store.choices import read_plan
from uplift_core.store.project import FORMAT_VERSION, Project

HERE = Path(__file__).parent
SETTINGS = {
    **dict.fromkeys(("t", "x", "dr", "net-value-x", "response"), ":base_learner=linear"),
    "cve": ":uplift_model=s",
    "forest": ":n_estimators=5",
    "score": ":column=average_basket",
    "rule": ":column=own_rule",
}
COSTS = "--value", "80", "--margin", "40%", "--conversion-cost", "5 off=5"


def run(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        assert main([*arguments, "--json"]) == 0
    return json.loads(printed.getvalue())


def answers():
    """What the `project` in the current folder says, of itself and of `audience.csv`."""
    project = Project.open("project")
    results = results_of(project)
    del results["verdict"]["text"]
    lists = {}
    for spec in read_plan(project).models:
        run("score", "project", "audience.csv", "--policy", spec.name, "--out", "list.csv")
        lists[spec.name] = pd.read_csv("list.csv").set_index("customer_id")["offer"].to_dict()
    return {
        "verdict": results["verdict"],
        "profits": {policy["name"]: policy["profit"]["value"] for policy in results["policies"]},
        "forecast": asdict(open_campaign(project, "May").record.forecast),
        "lists": lists,
    }


def with_rule(customers):
    return customers.assign(own_rule=np.where(customers["age"] > 40, "5 off", "No coupon"))


def make(folder):
    with_rule(demo.demo_test(600)).to_csv("test.csv", index=False)
    with_rule(demo.demo_audience(40)).to_csv("audience.csv", index=False)
    models = ",".join(kind + SETTINGS.get(kind, "") for kind in CATALOGUE)
    run(
        "train",
        "test.csv",
        "--project",
        "project",
        "--models",
        models,
        "--split",
        "holdout",
        *COSTS,
    )
    campaign = "--campaign", "May", "--policy", "auto", "--holdout", "20%"
    run("score", "project", "audience.csv", "--out", "list.csv", *campaign)
    with snapshot(Project.open("project")) as copy:
        shutil.copytree(copy, folder / "project")
    shutil.copy("audience.csv", folder)
    (folder / "answers.json").write_text(json.dumps(answers(), indent=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["LIFTBOARD_HOME"] = str(Path(scratch, "home"))
        make(HERE / f"format-{FORMAT_VERSION}")
