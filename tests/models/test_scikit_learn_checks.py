"""The learners under scikit-learn's own checks, and in its searches."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import cross_validate
from sklearn.utils.estimator_checks import check_estimator

import uplift_core
from uplift_core import InputError, TLearner, load_model, save_model
from uplift_core.models.catalogue import CATALOGUE

LEARNERS = [
    each.learner for each in CATALOGUE.values() if hasattr(uplift_core, each.learner.__name__)
]
REPEATED_ROWS = "splits, bags and leaf sizes count rows, so a weight of two is not a second row"
ONE_COLUMN = "it wants one number a row, and `predict` gives a column for each offer"
DO_NOT_APPLY = {
    "check_sample_weight_equivalence_on_dense_data": REPEATED_ROWS,
    "check_sample_weight_equivalence_on_sparse_data": REPEATED_ROWS,
    "check_estimator_sparse_array": ONE_COLUMN,
    "check_estimator_sparse_matrix": ONE_COLUMN,
    "check_estimators_empty_data_messages": "the refusal is in a marketer's words; see below",
}


class InTwoArms:
    """The checks know nothing of `treatment`, so this deals the rows to the arms in turn."""

    def fit(self, X, y, sample_weight=None):
        rows = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X))
        if y is not None and isinstance(self, uplift_core.LGWUM):
            y = np.asarray(y) != np.asarray(y)[:1]
        return super().fit(X, y, np.arange(rows) % 2, sample_weight)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("learner", LEARNERS)
def test_the_checks_that_apply_pass(learner, monkeypatch):
    checked = type("Checked", (InTwoArms, learner), {"__module__": __name__})
    monkeypatch.setitem(globals(), "Checked", checked)  # where pickle looks for it
    model = checked(n_jobs=1, random_state=0)
    results = check_estimator(model, expected_failed_checks=DO_NOT_APPLY, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(r["status"] == "passed" for r in results) >= 40


@pytest.mark.parametrize("shape", [(0, 3), (12, 0)])
def test_an_empty_table_is_refused(shape):
    with pytest.raises(InputError):
        TLearner().fit(np.empty(shape), np.arange(shape[0]), np.arange(shape[0]) % 2)


def small_test():
    random = np.random.default_rng(0)
    X, arm = pd.DataFrame(random.normal(size=(200, 2)), columns=["b", "a"]), np.arange(200) % 2
    return X, X.a * arm, arm


def test_feature_names_are_those_of_the_last_frame_and_are_stored(tmp_path):
    X, y, arm = small_test()
    model = TLearner()
    assert not hasattr(model, "feature_names_in_")
    save_model(model.fit(X, y, arm), tmp_path / "model")
    names = load_model(tmp_path / "model").feature_names_in_
    assert names.tolist() == ["b", "a"] and names.dtype == object
    assert not hasattr(model.fit(X.to_numpy(), y, arm), "feature_names_in_")


def test_arms_weights_and_propensities_are_routed_unasked():
    X, y, arm = small_test()
    given = {"treatment": arm, "sample_weight": 1 + X.b**2, "propensity": np.full(200, 0.5)}
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            TLearner(random_state=0),
            X,
            y,
            params=given,
            cv=2,
            scoring=lambda *_: 0,
            return_estimator=True,
        )
    direct = TLearner(random_state=0).fit(
        X[100:], y[100:], **{k: v[100:] for k, v in given.items()}
    )
    assert found["estimator"][0].predict(X).equals(direct.predict(X))


@pytest.mark.parametrize("public", [*LEARNERS, save_model, load_model])
def test_every_parameter_is_documented(public):
    described = public.__doc__.partition("Parameters")[2]
    assert [name for name in inspect.signature(public).parameters if name not in described] == []
