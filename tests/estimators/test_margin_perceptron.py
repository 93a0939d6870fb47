"""The margin perceptron solves the hinge's linear programme, with the shortest weights."""

import numpy as np
import pytest
import scipy.sparse as sp
from conic import optimum
from problems import noisy, sparse_text
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning

from maxmargin import LinearSVM, MarginPerceptron, load, save


def least_loss(X, y, weights, intercept=True):
    """By HiGHS."""
    A = sp.hstack([sp.csr_array(X), np.full((len(y), 1), float(intercept))])
    margins = sp.diags(2.0 * y - 1) @ A
    bounds = [(None, None)] * A.shape[1] + [(0, None)] * len(y)
    cost, rows = np.r_[np.zeros(A.shape[1]), weights], -sp.hstack([margins, sp.eye(len(y))])
    return linprog(cost, rows, -np.ones(len(y)), bounds=bounds).fun


def assert_least(model, X, y, weights, least):
    loss = weights @ np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
    proof = model.certificate_
    assert (proof.status, proof.residual <= 1e-9) == ("optimal", True)
    assert [loss, proof.primal, proof.dual] == pytest.approx([least] * 3, rel=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_overlapping_classes_agree_with_highs_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    X, y = noisy(int(rng.choice([50, 400, 3000])), 6, seed=seed, noise=1.5)
    X = X.round() if seed % 3 else X
    weights, intercept = rng.uniform(0.5, 2, len(y)), bool(seed % 4)
    raw = (X + 100 * intercept) * 10 ** rng.uniform(-3, 3, 6)
    model = MarginPerceptron(fit_intercept=intercept).fit(raw, y, weights)
    assert_least(model, raw, y, weights, least_loss(X, y, weights, intercept))


@pytest.mark.parametrize("make", [noisy, sparse_text])
def test_separable_data_gives_the_hard_margin(make):
    X, y = make(noise=0)
    model, svm = MarginPerceptron().fit(X, y), LinearSVM(C=np.inf).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), svm.decision_function(X), 1e-8)
    assert (model.certificate_.primal, model.certificate_.gap) == (0.0, 0.0)
    assert model.certificate_.status == "optimal"


def test_among_many_minimisers_the_weights_are_the_shortest():
    X, y = noisy(30, 40)
    X, y = np.r_[X, X[:3]], np.r_[y, 1 - y[:3]]
    model = MarginPerceptron().fit(X, y)
    assert_least(model, X, y, np.ones(33), 6.0)
    np.testing.assert_allclose(model.coef_, optimum(X, y, "hinge", C=100.0).coef, atol=1e-5)


def test_wide_sparse_rows_under_both_labels():
    X, y = sparse_text(600, 8000)
    X, y = sp.vstack([X, X[:4]], format="csr"), np.r_[y, 1 - y[:4]]
    assert_least(MarginPerceptron().fit(X, y), X, y, np.ones(604), 8.0)


def test_a_separator_that_is_not_yet_the_widest_is_not_called_optimal():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = MarginPerceptron(max_iter=3).fit(*noisy(noise=0))
    assert model.certificate_.status == "max_iter"


def test_three_classes_survive_a_model_file(tmp_path):
    X, y = noisy(classes=3)
    model = MarginPerceptron().fit(X, y)
    least = sum(least_loss(X, y == k, np.ones(len(y))) for k in range(3))
    assert model.certificate_.primal == pytest.approx(least, rel=1e-9)
    save(model, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").coef_, model.coef_)


@pytest.mark.data
def test_the_textbook_example(data_folder):
    table = np.loadtxt(data_folder / "textbook" / "3d_classification_data_v0.csv", delimiter=",")
    X, y = table[:, :2], table[:, 2]
    model = MarginPerceptron().fit(X, y)
    assert model.certificate_.primal == pytest.approx(30.959670, abs=1e-6)
    assert np.count_nonzero(model.predict(X) != y) == 4


def test_a_zero_loss_is_proven_whatever_the_rounding():
    for seed in range(60):
        X = 3 * np.random.default_rng(seed).uniform(size=(20, 3))
        assert MarginPerceptron().fit(X, X[:, 0] < 1.5).certificate_.status == "optimal"
