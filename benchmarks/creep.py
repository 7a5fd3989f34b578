"""The dashboard's memory and a project's disk over fifty trainings, each shown on two pages.

The pages run in this process, with the caches that a server would keep. Training runs here too,
which is harsher than the dashboard, whose workers end with their jobs.
"""

import gc
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import psutil
from streamlit.testing.v1 import AppTest

from uplift_core.models.catalogue import ModelSpec
from uplift_core.store.choices import PLAN
from uplift_core.store.home import Home
from uplift_core.store.project import Project
from uplift_core.study.plan import Plan
from uplift_core.workflow.demo_project import create_demo
from uplift_core.workflow.train import train_task

PAGES = Path(__file__).parents[1] / "pages"
MODELS = (ModelSpec.parse("t:base_learner=linear"),)


def train_and_show(project: Project, seed: int) -> None:
    project.write(PLAN, Plan(MODELS, seed, split="holdout"))
    train_task(project, {}, lambda *_: None)
    for page in ("compare", "policy"):
        app = AppTest.from_file(PAGES / f"{page}.py", default_timeout=120)
        app.query_params["project"] = project.id
        assert not app.run().exception


def main() -> None:
    process = psutil.Process()
    # Outside the dashboard's shell there are no other pages to link to.
    with tempfile.TemporaryDirectory() as home, patch("streamlit.page_link"):
        os.environ["LIFTBOARD_HOME"] = home
        project = create_demo(Home())
        print("runs  memory MB  disk MB  open files")
        for number in range(1, 51):
            train_and_show(project, number)
            if number % 10 == 0:
                gc.collect()
                disk = sum(path.stat().st_size for path in project.path.rglob("*")) / 1e6
                memory = process.memory_info().rss / 1e6
                print(f"{number:4} {memory:10.0f} {disk:8.1f} {process.num_fds():11}", flush=True)


if __name__ == "__main__":
    main()
