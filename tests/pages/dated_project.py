"""A small trained project with a date column, made once and copied for each test."""

import shutil

import numpy as np
import pandas as pd

from uplift_core.cli.main import main
from uplift_core.data.demo import demo_test
from uplift_core.store.home import Home
from uplift_core.store.project import Project

MODELS = "t:base_learner=linear,forest:n_estimators=8,net-value-x:base_learner=linear,erupt"
COSTS = ["--value", "80", "--margin", "40%", "--conversion-cost", "5 off=5", "--currency", "$"]


def train_dated(folder, change=lambda frame: frame, options=("--outcome", "purchased", *COSTS)):
    frame = demo_test(3000)
    days = pd.to_timedelta(np.random.default_rng(0).integers(90, size=len(frame)), "D")
    frame["sent_on"] = (pd.Timestamp("2025-01-01") + days).strftime("%Y-%m-%d")
    change(frame).to_csv(folder / "test.csv", index=False)
    arguments = ["train", str(folder / "test.csv"), "--project", str(folder / "project")]
    assert main([*arguments, "--treatment", "offer", "--models", MODELS, *options]) == 0
    return folder / "project"


def copy_of(trained, folder, home=None):
    path = shutil.copytree(trained, folder / "project")
    (home or Home()).link(path)
    return Project.open(path)
