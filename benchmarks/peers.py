"""Runs peer libraries in their own environment, so that their pins never meet ours."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.cases import Draw

HERE = Path(__file__).parent
OUT = HERE / "out"
PEER_PYTHON = os.environ.get("LIFTBOARD_PEERS", str(HERE.parent / ".peers" / "bin" / "python"))
Jobs = dict[str, tuple[str, dict[str, Any]]]  # name: (task in peer_side.py, its settings)


def run_peers(train: Draw, new: pd.DataFrame, jobs: Jobs, one_hot: bool = True) -> dict[str, Any]:
    """Each job's `uplift` on `new` and its `fit` and `predict` seconds, as "name/key"."""
    both = pd.concat([train.features, new])
    if not one_hot:
        text = both.select_dtypes(exclude="number")
        both = both.assign(**{name: pd.factorize(text[name])[0] for name in text})
    x = pd.get_dummies(both).to_numpy(float)
    rows = len(train.arm)
    with tempfile.TemporaryDirectory() as folder:
        given, taken = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(given, x=x[:rows], x_new=x[rows:], y=train.outcome, arm=train.arm)
        command = [PEER_PYTHON, HERE / "peer_side.py", given, taken, json.dumps(jobs)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return dict(np.load(taken))
