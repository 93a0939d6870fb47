"""At C=inf logistic regression is maximum likelihood, or says that there is no such estimate."""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import noisy, sparse_text
from sklearn.datasets import load_iris

from maxmargin import LogisticRegression


def with_a_giveaway(X, y, value=1.0):
    """A column that is zero but for two rows of one class."""
    column = np.zeros(len(y))
    column[np.flatnonzero(y == 1)[:2]] = value
    return np.c_[X, column], y


SEPARATED = {
    "complete": lambda: noisy(noise=0),
    "complete, wide": lambda: noisy(20, 100),
    "complete, wide and sparse": sparse_text,
    "complete, softmax": lambda: noisy(classes=3, noise=0),
    "quasi, tied at the boundary": lambda: (np.c_[[1, 2, 3, 3, 4, 5]], [0, 0, 0, 1, 1, 1]),
    "quasi, one column": lambda: with_a_giveaway(*noisy()),
    "quasi, one tiny column": lambda: with_a_giveaway(*noisy(), value=1e-6),
    "quasi, two rows in many": lambda: with_a_giveaway(*noisy(20_000)),
    "quasi, softmax": lambda: with_a_giveaway(*noisy(200, classes=3, noise=1.5)),
    "quasi, one class apart": lambda: load_iris(return_X_y=True),
}


@pytest.mark.parametrize("name", SEPARATED)
def test_separation_is_refused(name):
    with pytest.raises(ValueError, match=r"no finite optimum.*separation.*finite C"):
        LogisticRegression(C=np.inf).fit(*SEPARATED[name]())


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
@pytest.mark.parametrize("counts", [[[3, 1], [2, 6]], [[3, 1, 4], [1, 5, 9]], [[1e6, 1], [1, 1e6]]])
def test_a_saturated_model_returns_the_observed_shares(counts, storage):
    counts = np.array(counts)
    group, y = np.indices(counts.shape).reshape(2, -1)
    model = LogisticRegression(C=np.inf).fit(storage(group[:, None]), y, counts.ravel())
    shares = counts / counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba([[0], [1]]), shares, rtol=1e-6)
    assert model.certificate_.primal == pytest.approx(-np.sum(counts * np.log(shares)), rel=1e-9)
    assert model.certificate_.residual <= 1e-9


@pytest.mark.parametrize("classes", [2, 3])
def test_units_and_redundant_columns_do_not_matter(classes):
    X, y = noisy(200, classes=classes, noise=1.5)
    expected = LogisticRegression(C=np.inf).fit(X, y).predict_proba(X)
    raw = (X + 1e3) * [1e-6, 1, 1e3, 1e6]
    for same in np.c_[raw, raw[:, 2]], np.c_[X, X[:, 0] - X[:, 1], np.ones(200)]:
        model = LogisticRegression(C=np.inf).fit(same, y)
        np.testing.assert_allclose(model.predict_proba(same), expected, atol=1e-6)


def test_the_slightest_overlap_has_an_optimum():
    X, y = np.c_[[-2, -1, 1e-4, -1e-4, 1, 2]], np.array([0, 0, 0, 1, 1, 1])
    model = LogisticRegression(C=np.inf).fit(X, y)
    assert model.certificate_.status == "optimal"
    assert (y - model.predict_proba(X)[:, 1]) @ X == pytest.approx(0, abs=1e-9)
