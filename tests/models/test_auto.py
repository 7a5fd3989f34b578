import numpy as np
import pytest

from uplift_core import AutoUplift
from uplift_core.models.auto.dictionary import SIZE_WEIGHTS, SIZES, _bin_sums
from uplift_core.models.auto.model import blend_weights
from uplift_core.models.auto.shape_search import _fit_term
from uplift_core.models.auto.shapes import BLANK_FLAG, BUMP, RAMP, SET, Factor, Term


def fitted(effect, rows=8000, noise=1.0):
    rng = np.random.default_rng(0)
    X, arm = rng.normal(size=(rows, 8)), rng.integers(2, size=rows)
    y = X[:, 0] + np.abs(X[:, 1]) + arm * effect(X) + rng.normal(0, noise, rows)
    return AutoUplift(random_state=0).fit(X, y, arm).predict(X)[1].to_numpy(), effect(X)


def test_with_nothing_to_find_it_gives_everyone_the_same_uplift():
    predicted, _ = fitted(lambda X: 0.5 + 0 * X[:, 0])
    standard_error_of_the_average = 2 / 8000**0.5
    assert predicted.mean() == pytest.approx(0.5, abs=3 * standard_error_of_the_average)
    assert predicted.std() < standard_error_of_the_average


def test_its_uplift_is_calibrated():
    predicted, truth = fitted(lambda X: 0.4 * X[:, 2] + 0.5 * (X[:, 3] > 0))
    assert np.polyfit(predicted, truth, 1)[0] == pytest.approx(1, abs=0.12)


def test_it_finds_the_exact_edge_of_a_sharp_effect():
    predicted, truth = fitted(lambda X: 2.0 * (X[:, 2] > 0.37) * (X[:, 4] < 0.8), noise=0.2)
    assert np.mean((predicted - truth) ** 2) < 0.01 * truth.var()


@pytest.mark.parametrize(
    ("factor", "expected"),
    [
        (Factor(0, RAMP, 1, 3, fill=2), [0, 0, 0.5, 1, 0.5]),
        (Factor(0, RAMP, 1, 1, offset=1), [-1, -1, 0, 0, -1]),
        (Factor(0, BUMP, 1, 3, fill=2), [0, 0.75**4, 1, 0, 1]),
        (Factor(0, SET, members=0b1001), [0, 0, 1, 0, 1]),
        (Factor(0, BLANK_FLAG), [0, 0, 0, 0, 1]),
    ],
)
def test_shapes_by_hand(factor, expected):
    x = np.float32([[0], [1], [2], [5], [np.nan]])
    np.testing.assert_allclose(Term(0, False, (factor,)).values(x, np.ones(5)), expected)


def test_a_term_is_scored_as_a_regression_on_it_would_be():
    rng = np.random.default_rng(0)
    values, contrast = rng.random(500), rng.choice([-0.5, 0.5], 500)
    residual = rng.choice([-1.0, 1.0], 500)
    target = residual + 1.5 * contrast * values
    column = contrast * (values - values.mean())
    plain = column @ target / (column @ column)
    z2, sizes = plain**2 * (column @ column), np.array(SIZES)
    parts = SIZE_WEIGHTS / np.sqrt(1 + sizes) * np.exp(z2 / 2 * sizes / (1 + sizes))
    trust = parts @ (sizes / (1 + sizes)) / parts.sum()
    arrays = np.float32([values, contrast, np.ones(500), target, residual])
    assert _fit_term(*arrays) == pytest.approx(
        (trust * plain, trust, np.log(parts.sum())), rel=1e-4
    )
    np.testing.assert_allclose(arrays[0], column, atol=1e-6)


def test_bin_sums_match_numpy():
    rng = np.random.default_rng(0)
    columns, terms = (
        rng.integers(9, size=(3, 200), dtype=np.uint8),
        rng.random((200, 5), np.float32),
    )
    expected = [np.bincount(columns[2], term) for term in terms.T]
    np.testing.assert_allclose(_bin_sums(columns, np.array([2, 0]), terms)[0, :9].T, expected)


def test_the_blend_follows_clear_evidence_and_its_prior_without_any():
    rng = np.random.default_rng(0)
    parts, noise, prior = rng.normal(size=(5000, 2)), rng.normal(size=5000), np.array([0.8, 0.2])
    clear = blend_weights(parts, noise + 1.3 * parts[:, 1], np.ones(5000), prior)
    np.testing.assert_allclose(clear, [0, 1.3], atol=0.05)
    np.testing.assert_allclose(
        blend_weights(parts / 1e4, noise, np.ones(5000), prior), prior, atol=0.01
    )
