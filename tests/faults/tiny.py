"""The cheapest real training, and what it found."""

from pathlib import Path

from streamlit.testing.v1 import AppTest

from uplift_core.report.training_json import training_json
from uplift_core.store.choices import read_economics
from uplift_core.store.runs import RUN, Run
from uplift_core.study.decision import Decision
from uplift_core.study.doubly_robust import DRScores

TRAIN = [
    *("train", "test.csv", "--project", "project"),
    *("--models", "t:base_learner=linear", "--split", "holdout"),
    *("--value", "80", "--margin", "40%", "--conversion-cost", "5 off=5"),
]
MEASURE = "measure", "project", "orders.csv", "--campaign", "May", "--outcome", "purchased"
PAGES = Path(__file__).parents[2] / "pages"


def results_of(project):
    """The models, the policies and the verdict, read afresh from the disk."""
    study = Run(project.current(RUN)).study
    return training_json(Decision(DRScores(study, read_economics(project))))


def page_of(project, name):
    """The page, run once."""
    app = AppTest.from_function(_in_its_frame, args=(str(PAGES / f"{name}.py"),))
    app.default_timeout = 120
    app.query_params["project"] = project.id
    assert not app.run().exception
    return app


def _in_its_frame(path):
    import runpy

    from pages.ui.shell.layout import showing_input_errors

    with showing_input_errors():
        runpy.run_path(path)
