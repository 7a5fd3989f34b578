"""The peers' half of each benchmark. It runs in their own environment, on arrays from a file.

python peer_side.py IN.npz OUT.npz JOBS_JSON
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, Any]
THREADS = 2
H2O_PORT = 54_321


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def labels(data: Arrays) -> Any:
    return np.array([f"arm{k}" for k in range(data["arm"].max() + 1)])[data["arm"]]


def is_yes_no(data: Arrays) -> bool:
    return bool(np.isin(data["y"], (0, 1)).all())


def filled(x: Any) -> Any:
    """For peers that refuse blanks: a value below all others, which a tree can split off."""
    return np.nan_to_num(x, nan=-9.0)


def meta_learner(data: Arrays, kind: str, **booster: Any) -> Arrays:
    from causalml.inference import meta
    from lightgbm import LGBMClassifier, LGBMRegressor

    booster |= {"verbose": -1, "n_jobs": THREADS, "random_state": 0}
    effect = LGBMRegressor(**booster)
    outcome = LGBMClassifier(**booster) if is_yes_no(data) else effect
    family = "Classifier" if is_yes_no(data) else "Regressor"
    learner = getattr(meta, f"Base{kind.upper()}{family}")
    shares = np.bincount(data["arm"]) / len(data["arm"])

    def known_propensity(x: Any) -> Arrays:
        pairwise = shares / (shares + shares[0])
        return {f"arm{k}": np.full(len(x), pairwise[k]) for k in range(1, len(shares))}

    if kind in "st":
        model = learner(learner=outcome, control_name="arm0")
    else:
        roles = ("control_outcome", "treatment_effect")
        roles += ("treatment_outcome",) + (("control_effect",) if kind == "x" else ())
        parts = {f"{role}_learner": outcome if "outcome" in role else effect for role in roles}
        model = learner(control_name="arm0", **parts)
    extra = {} if kind in "st" else {"p": known_propensity(data["x"])}
    _, fit = timed(lambda: model.fit(X=data["x"], treatment=labels(data), y=data["y"], **extra))
    extra = {"p": known_propensity(data["x_new"])} if kind == "x" else {}
    uplift, predict = timed(lambda: model.predict(data["x_new"], **extra))
    return {"uplift": uplift, "fit": fit, "predict": predict}


def causalml_forest(data: Arrays, **settings: Any) -> Arrays:
    from causalml.inference.tree import UpliftRandomForestClassifier

    model = UpliftRandomForestClassifier("arm0", n_jobs=THREADS, random_state=0, **settings)
    x, arms, x_new = filled(data["x"]), labels(data), filled(data["x_new"])
    _, fit = timed(lambda: model.fit(X=x, treatment=arms, y=data["y"].astype(int)))
    uplift, predict = timed(lambda: model.predict(x_new))
    return {"uplift": uplift, "fit": fit, "predict": predict}


def econml_forest(data: Arrays, **settings: Any) -> Arrays:
    from econml.grf import CausalForest

    model = CausalForest(n_jobs=THREADS, random_state=0, **settings)
    offers = np.eye(data["arm"].max() + 1)[data["arm"], 1:]
    x, x_new = filled(data["x"]), filled(data["x_new"])
    _, fit = timed(lambda: model.fit(x, offers, data["y"]))
    uplift, predict = timed(lambda: model.predict(x_new))
    return {"uplift": uplift, "fit": fit, "predict": predict}


def ydf_forest(data: Arrays, **settings: Any) -> Arrays:
    import ydf

    def columns(x: Any) -> Arrays:
        return {f"f{i}": np.ascontiguousarray(column) for i, column in enumerate(x.T)}

    ydf.verbose(0)
    yes_no = is_yes_no(data)
    learner = ydf.RandomForestLearner(
        label="y",
        uplift_treatment="arm",
        task=ydf.Task.CATEGORICAL_UPLIFT if yes_no else ydf.Task.NUMERICAL_UPLIFT,
        compute_oob_performances=False,
        num_threads=THREADS,
        **settings,
    )
    outcome = data["y"].astype(int if yes_no else float)
    train, new = columns(data["x"]) | {"y": outcome, "arm": data["arm"]}, columns(data["x_new"])
    model, fit = timed(lambda: learner.train(train))
    uplift, predict = timed(lambda: model.predict(new))
    return {"uplift": uplift, "fit": fit, "predict": predict}


def econml_dml(data: Arrays, lightgbm_outcome: bool = True) -> Arrays:
    from econml.dml import CausalForestDML
    from lightgbm import LGBMRegressor
    from sklearn.dummy import DummyClassifier

    nuisance = {"model_y": LGBMRegressor(verbose=-1), "model_t": DummyClassifier()}
    model = CausalForestDML(
        discrete_treatment=True, random_state=0, **(nuisance if lightgbm_outcome else {})
    )
    _, fit = timed(lambda: model.fit(data["y"], data["arm"], X=filled(data["x"])))
    uplift, predict = timed(lambda: model.const_marginal_effect(filled(data["x_new"])))
    return {"uplift": uplift, "fit": fit, "predict": predict}


@contextmanager
def h2o_on_loopback() -> Iterator[Any]:
    """A flatfile stops H2O from looking for other nodes by multicast."""
    os.environ["DO_NOT_TRACK"] = "1"
    import h2o

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nodes").write_text(f"127.0.0.1:{H2O_PORT}\n")
        jar = Path(h2o.__file__).parent / "backend" / "bin" / "h2o.jar"
        command = ["java", "-Xmx8g", "-Dsys.ai.h2o.telemetry.disabled=true", "-jar", str(jar)]
        command += ["-flatfile", "nodes", "-ice_root", folder]
        command += ["-ip", "127.0.0.1", "-web_ip", "127.0.0.1", "-port", str(H2O_PORT)]
        server = subprocess.Popen([*command, "-nthreads", str(THREADS), "-ga_opt_out"], cwd=folder)
        try:
            time.sleep(8)
            h2o.connect(ip="127.0.0.1", port=H2O_PORT, verbose=False, telemetry=False)
            yield h2o
        finally:
            server.kill()


def h2o_forest(data: Arrays, **settings: Any) -> Arrays:
    """Loading the rows into H2O is not timed."""
    import pandas as pd

    with h2o_on_loopback() as h2o:
        table = pd.DataFrame(data["x"]).add_prefix("f")
        frame = h2o.H2OFrame(table.assign(y=data["y"].astype(int), arm=data["arm"]))
        frame[["y", "arm"]] = frame[["y", "arm"]].asfactor()
        new = h2o.H2OFrame(pd.DataFrame(data["x_new"]).add_prefix("f"))
        model = h2o.estimators.H2OUpliftRandomForestEstimator(
            treatment_column="arm", uplift_metric="euclidean", seed=0, **settings
        )
        _, fit = timed(lambda: model.train(list(table), "y", frame))
        scores, predict = timed(lambda: model.predict(new))
        uplift = scores["uplift_predict"].as_data_frame().to_numpy()
        leaves = model.summary()["mean_leaves"][0]
    return {"uplift": uplift, "fit": fit, "predict": predict, "leaves": leaves}


TASKS = (h2o_forest, meta_learner, causalml_forest, econml_forest, ydf_forest, econml_dml)


def main() -> None:
    warnings.simplefilter("ignore")
    data = dict(np.load(sys.argv[1]))
    tasks = {task.__name__: task for task in TASKS}
    results = {}
    for name, (task, settings) in json.loads(sys.argv[3]).items():
        for key, value in tasks[task](data, **settings).items():
            results[f"{name}/{key}"] = value
    np.savez(sys.argv[2], **results)


if __name__ == "__main__":
    main()
