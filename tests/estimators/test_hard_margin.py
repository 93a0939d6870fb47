"""At C=inf the SVM returns the widest margin, or a proof that there is none."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from problems import both_svm_losses, noisy, sparse_text
from referee import assert_optimal
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.preprocessing import scale

from maxmargin import LinearSVM, NotSeparableError

XOR = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])


def refusal(X, y, weights=None, **params):
    with pytest.raises(NotSeparableError, match="Use a finite C") as caught:
        LinearSVM(C=np.inf, **params).fit(X, y, weights)
    return caught.value


def assert_hulls_meet(proof, X, positive, through_origin=False):
    rows, side = sp.csr_array(X)[proof.rows].toarray(), positive[proof.rows]
    assert len(set(proof.rows)) == len(proof.weights)
    assert (proof.weights > 0).all()
    if through_origin:
        assert proof.weights.sum() == pytest.approx(1, rel=1e-10)
    else:
        assert [proof.weights @ side, proof.weights @ ~side] == pytest.approx([1, 1], rel=1e-10)
        rows = rows - rows[0]
    apart = np.where(side, proof.weights, -proof.weights) @ rows
    assert (np.abs(apart) <= 1e-10 * abs(sp.csr_array(X)).max(axis=0).toarray()).all()


def contradicted(X, y):
    """The first row again, under the other label."""
    rows = np.r_[np.arange(len(y)), 0]
    return X[rows], np.r_[y, 1 - y[0]]


@both_svm_losses
def test_exact_hyperplane(loss):
    X, y = np.array([[0.0, 0], [-1, -3], [2, 0], [0, 2], [5, 5]]), [0, 0, 1, 1, 1]
    model = LinearSVM(C=np.inf, loss=loss).fit(X, y)
    np.testing.assert_allclose(model.coef_, [[1, 1]], rtol=1e-10)
    np.testing.assert_allclose(model.intercept_, [-1], rtol=1e-10)
    np.testing.assert_allclose(model.dual_coef_, [[-1, 0.5, 0.5]], rtol=1e-10)
    assert model.support_.tolist() == [0, 2, 3]
    assert model.margin_ == pytest.approx(np.sqrt(2), rel=1e-10)


SEPARABLE = {
    "standardised cancer": lambda: (scale(load_breast_cancer().data), load_breast_cancer().target),
    "raw cancer": lambda: load_breast_cancer(return_X_y=True),
    "three raw wines": lambda: load_wine(return_X_y=True),
    "tall": lambda: noisy(15_000, 5, noise=0),
    "wide dense": lambda: noisy(30, 500),
    "wide sparse": sparse_text,
    "a hair apart": lambda: (np.c_[[-1, 0, 1e-7, 1]], np.array([0, 0, 1, 1])),
}
INSEPARABLE = {
    "xor": lambda: XOR,
    "touching": lambda: (np.c_[[0.0, 1, 1, 2]], np.array([0, 0, 1, 1])),
    "a hair across": lambda: (np.c_[[-1, 1e-7, 0, 1]], np.array([0, 0, 1, 1])),
    "all rows equal": lambda: (np.ones((4, 2)), np.array([0, 0, 1, 1])),
    "raw columns": lambda: ((noisy()[0] + 100) * [1e-6, 1, 1e3, 1e6], noisy()[1]),
    "tall": lambda: noisy(15_000, 5),
    "tall sparse": lambda: sparse_text(2000, 100, per_row=5),
    "wide dense": lambda: contradicted(*noisy(30, 500)),
    "wide sparse": lambda: contradicted(*sparse_text()),
}


@pytest.mark.parametrize("name", SEPARABLE)
def test_separable(name):
    X, y = SEPARABLE[name]()
    assert_optimal(LinearSVM(C=np.inf).fit(X, y), X, y)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("name", INSEPARABLE)
def test_proof(name, fit_intercept):
    X, y = INSEPARABLE[name]()
    proof = refusal(X, y, fit_intercept=fit_intercept)
    assert_hulls_meet(proof, X, y == 1, through_origin=not fit_intercept)


def test_the_proof_is_short():
    assert len(refusal(*noisy(500, 3)).rows) <= 5


def test_classes_that_only_an_intercept_separates():
    X, y = np.c_[[1.0, 2, 4, 5]], np.array([0, 0, 1, 1])
    assert LinearSVM(C=np.inf).fit(X, y).margin_ == pytest.approx(2)
    assert_hulls_meet(refusal(X, y, fit_intercept=False), X, y == 1, through_origin=True)


def test_the_proof_names_the_class_that_fails():
    X, y = load_iris(return_X_y=True)
    proof = refusal(X, np.array(["a", "b", "c"])[y], n_jobs=1)
    assert "class 'b' from the others" in str(proof)
    assert_hulls_meet(proof, X, y == 1)


def test_rows_of_zero_weight_neither_block_separation_nor_enter_the_proof():
    weights = np.array([0, 1, 2, 3])
    assert_optimal(LinearSVM(C=np.inf).fit(*XOR, weights), *XOR, weights)

    X, y = np.r_[[[0.5, 0.5], [0.5, 0.5]], XOR[0]], np.r_[0, 1, XOR[1]]
    proof = refusal(X, y, [0, 0, 1, 2, 3, 4])
    assert sorted(proof.rows) == [2, 3, 4, 5]
    assert_hulls_meet(proof, X, y == 1)


def test_the_error_is_a_value_error_that_survives_pickling():
    proof = refusal(*XOR)
    copy = pickle.loads(pickle.dumps(proof))
    assert isinstance(copy, ValueError)
    assert str(copy) == str(proof)
    assert_hulls_meet(copy, XOR[0], XOR[1] == 1)
