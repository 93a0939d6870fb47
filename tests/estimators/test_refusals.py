"""Bad input raises a ValueError that names the cause, and leaves the estimator as it was."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from problems import both_estimators, noisy
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from maxmargin import LinearSVM

X, y = noisy()
LARGE = {
    "small": lambda: X.copy(),
    "dense": lambda: np.ones((60_000, 10)),
    "float32": lambda: np.ones((60_000, 10), np.float32),
    "sparse": lambda: sp.eye_array(1000, format="csr"),
}


@both_estimators
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("storage", LARGE)
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_one_value_that_is_not_finite(estimator, fit_intercept, storage, value, cause):
    bad = LARGE[storage]()
    bad[3, 3] = value
    with pytest.raises(ValueError, match=f"X contains {cause}"):
        estimator(fit_intercept=fit_intercept).fit(bad, np.arange(bad.shape[0]) % 2)


@both_estimators
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (X[:-1], "inconsistent numbers of samples"),
        (X[:, 0], "Expected 2D array"),
        (X[:, :0], "0 feature"),
        (X + 1j, "Complex"),
        (X * 1e200, "larger than 1e.150"),
        (pd.DataFrame({"a": y, "town": "Oslo"}), "Column 'town' of X does not hold numbers"),
        (pd.DataFrame({"a": y, "day": pd.Timestamp("2020")}), "Column 'day'"),
        (pl.DataFrame({"a": y, "town": ["Oslo"] * 60}), "Column 'town'"),
        (pl.DataFrame({"a": [None, *y[1:].tolist()]}), "NaN"),
    ],
)
def test_bad_rows(estimator, bad, cause):
    with pytest.raises(ValueError, match=cause):
        estimator().fit(bad, y)


@both_estimators
@pytest.mark.parametrize(
    ("bad", "cause"),
    [(X[:, :3], "3 features.*expecting 4"), (X * np.nan, "NaN"), (X + np.inf, "infinity")],
)
@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
def test_bad_rows_to_predict(estimator, bad, cause, storage):
    model = estimator().fit(X, y)
    with pytest.raises(ValueError, match=cause):
        model.predict(storage(bad))


@both_estimators
@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        (np.r_[-1, np.ones(59)], "negative"),
        (np.r_[np.nan, np.ones(59)], "non-finite"),
        (np.inf, "non-finite"),
        (np.zeros(60), "weight is zero"),
        (y, "only one class among the rows of nonzero weight"),
        (np.ones(59), r"shape \(59,\), but X has 60 rows"),
        ("balanced", "one number for each row"),
        ({0: 1, 1: 2}, "one number for each row"),
        (1e308, "C times each nonzero weight"),
    ],
)
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_bad_sample_weights(estimator, weights, cause, class_weight):
    with pytest.raises(ValueError, match=cause):
        estimator(class_weight=class_weight).fit(X, y, weights)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("C", [0, -1, np.nan, "1", None, True, 1e-300]),
        ("loss", ["logistic", "Hinge", None]),
        ("fit_intercept", ["no", None]),
        ("class_weight", ["auto", [1, 2], {0: -1}, {0: np.inf}, {"0": 2}]),
        ("tol", [0, 1, np.nan, None]),
        ("max_iter", [0, -1, 1.5]),
        ("max_time", [0, np.nan, "1s"]),
        ("store_support_vectors", ["yes", None]),
        ("n_jobs", [0, 1.5]),
        ("random_state", [-1, "seed"]),
        ("verbose", ["yes", -1]),
    ],
)
def test_bad_parameters(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"^{name} "):
            LinearSVM(**{name: value}).fit(X, y)


@both_estimators
@pytest.mark.parametrize("C", [np.float32(2), np.int8(2), 2**64])
def test_c_may_be_any_kind_of_number(estimator, C):
    expected = estimator(C=float(C)).fit(X, y).certificate_
    assert estimator(C=C).fit(X, y).certificate_ == expected


@both_estimators
def test_a_failed_fit_leaves_the_estimator_as_it_was(estimator):
    model, bad = estimator(), pd.DataFrame({"a": X[:, 0] * np.nan})
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad, y)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)

    scores = model.fit(X, y).decision_function(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad, y)
    np.testing.assert_array_equal(model.decision_function(X), scores)
