"""What a fitted model exposes, in scikit-learn's shapes and signs."""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import both_svm_losses, noisy, sparse_text
from scipy.special import logsumexp
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

from maxmargin import LinearSVM, LogisticRegression


def test_two_classes_match_svc():
    X, y = noisy()
    ours, theirs = LinearSVM().fit(X, y), SVC(kernel="linear", tol=1e-9).fit(X, y)
    for name in ("coef_", "intercept_", "support_", "dual_coef_", "support_vectors_"):
        assert getattr(ours, name).shape == getattr(theirs, name).shape
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)


@both_svm_losses
@pytest.mark.parametrize("classes", [2, 4])
def test_the_support_vectors_rebuild_the_model(loss, classes):
    X, y = noisy(classes=classes)
    model = LinearSVM(loss=loss).fit(X, y)
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])
    np.testing.assert_allclose(model.dual_coef_ @ model.support_vectors_, model.coef_, atol=1e-6)
    np.testing.assert_allclose(model.margin_, 2 / np.linalg.norm(model.coef_, axis=1))
    assert model.dual_coef_.any(axis=0).all()


@both_svm_losses
@pytest.mark.parametrize("C", [1.0, 1e8])
def test_the_support_is_exactly_the_rows_that_reach_the_margin(loss, C):
    X, y = noisy(300, 6)
    model = LinearSVM(loss=loss, C=C).fit(X, y)
    margins = (2 * y - 1) * model.decision_function(X)
    assert sorted(model.support_) == np.flatnonzero(margins < 1 + 1e-6).tolist()


def test_one_vs_rest_adds_up_its_certificates():
    X, y = noisy(classes=3)
    parts = [LinearSVM().fit(X, y == k).certificate_ for k in range(3)]
    whole = LinearSVM().fit(X, y).certificate_
    assert whole.primal == pytest.approx(sum(part.primal for part in parts))
    assert whole.dual == pytest.approx(sum(part.dual for part in parts))


def test_the_zero_model_has_an_infinite_margin():
    assert LinearSVM().fit(np.zeros((4, 2)), [0, 0, 1, 1]).margin_ == np.inf


def test_sparse_support_vectors_stay_sparse():
    X, y = sparse_text()
    model = LinearSVM().fit(X, y)
    assert sp.issparse(model.support_vectors_)
    assert (model.support_vectors_ != X[model.support_]).nnz == 0


@pytest.mark.parametrize(
    ("store", "on_disk", "kept"),
    [("auto", False, True), ("auto", True, False), (True, True, True), (False, False, False)],
)
def test_store_support_vectors(store, on_disk, kept, tmp_path):
    X, y = noisy()
    if on_disk:
        np.save(tmp_path / "X.npy", X)
        X = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = LinearSVM(store_support_vectors=store).fit(X, y)
    if kept:
        np.testing.assert_array_equal(model.support_vectors_, X[model.support_])
        assert not np.shares_memory(model.support_vectors_, X)
    else:
        with pytest.raises(AttributeError, match="store_support_vectors=True"):
            _ = model.support_vectors_


@pytest.mark.parametrize("name", ["margin_", "support_vectors_"])
def test_before_a_fit(name):
    with pytest.raises(NotFittedError):
        getattr(LinearSVM(), name)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("distance", [1, 1e5])
def test_probabilities_follow_the_scores(classes, distance):
    X, y = noisy(classes=classes)
    model, X = LogisticRegression().fit(X, y), distance * X
    scores = model.decision_function(X)
    scores = np.c_[np.zeros(60), scores] if classes == 2 else scores
    expected = scores - logsumexp(scores, axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_log_proba(X), expected, atol=1e-12)
    np.testing.assert_allclose(model.predict_proba(X), np.exp(expected), atol=1e-12)
    np.testing.assert_array_equal(model.predict(X), expected.argmax(axis=1))
