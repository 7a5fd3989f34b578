"""The cheapest real training, and what it found."""

from uplift_core.project.choices import read_economics
from uplift_core.project.runs import RUN, Run
from uplift_core.report.training_json import training_json
from uplift_core.study.accounts import Accounts
from uplift_core.study.decision import Decision

TRAIN = [
    *("train", "test.csv", "--project", "project"),
    *("--models", "t:base_learner=linear", "--split", "holdout"),
    *("--value", "80", "--margin", "40%", "--conversion-cost", "5 off=5"),
]


def results_of(project):
    """The models, the policies and the verdict, read afresh from the disk."""
    study = Run(project.current(RUN)).study
    return training_json(Decision(Accounts(study, read_economics(project))))
