"""X is taken as it comes, and left as it was."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from problems import (
    both_estimators,
    buffers,
    classifier,
    every_loss,
    noisy,
    read_only,
    sparse_text,
    with_repeated_entries,
    with_unsorted_indices,
    with_wide_indices,
)
from referee import assert_optimal

STORAGES = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "read-only": read_only,
    "csr": sp.csr_matrix,
    "csc": sp.csc_array,
    "sparse float32": lambda X: sp.csr_array(X.astype(np.float32)),
    "64-bit indices": with_wide_indices,
    "unsorted indices": with_unsorted_indices,
    "repeated entries": with_repeated_entries,
    "sparse read-only": lambda X: read_only(with_unsorted_indices(X)),
}


@pytest.fixture(scope="module", params=["small", "tall", "wide"])
def problem(request):
    """Values that float32 holds exactly, with one column far from zero."""
    n, d = {"small": (60, 8), "tall": (14_000, 40), "wide": (900, 1100)}[request.param]
    X, y = sparse_text(n, d, per_row=4)
    X = X.toarray()
    X[:, 1] += 1000
    return X.astype(np.float32).astype(np.float64), y


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("storage", STORAGES)
def test_storage(problem, storage, loss):
    X, y = problem
    stored = STORAGES[storage](X)
    before = [(array.copy(), array.flags.writeable) for array in buffers(stored)]
    model = classifier(loss).fit(stored, read_only(y), read_only(np.ones(len(y))))

    assert_optimal(model, X, y)
    np.testing.assert_allclose(
        model.decision_function(stored), X @ model.coef_[0] + model.intercept_, atol=1e-9
    )
    for array, (values, writeable) in zip(buffers(stored), before, strict=True):
        assert np.array_equal(array, values)
        assert array.flags.writeable == writeable


@both_estimators
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, ">f8", object])
def test_other_number_types(estimator, dtype):
    X, y = noisy()
    X = X > 0
    model = estimator().fit(X.astype(dtype), y)
    assert_optimal(model, X, y)
    np.testing.assert_array_equal(model.predict(X.astype(dtype)), model.predict(X.tolist()))


@both_estimators
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_frames(estimator, library):
    X, y = noisy()
    columns = {"size": X[:, 0], "count": X[:, 1].round().astype(int), "flag": X[:, 2] > 0}
    frame, plain = library.DataFrame(columns), np.column_stack(list(columns.values()))
    model = estimator().fit(frame, library.Series(y), library.Series(y + 1))

    assert_optimal(model, plain, y, y + 1)
    assert model.feature_names_in_.tolist() == list(columns)
    np.testing.assert_allclose(
        model.decision_function(frame), plain @ model.coef_[0] + model.intercept_
    )
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["flag", "count", "size"]])


def peak_bytes(action):
    action()  # compiling and importing are not what is measured
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def float32_problem():
    X, y = noisy(100_000, 50, noise=0.2)
    return X.astype(np.float32), y


CONTAINERS = [np.asarray, np.asfortranarray, pd.DataFrame, pl.DataFrame, sp.csr_array]


@every_loss
def test_fit_does_not_widen_float32(float32_problem, loss):
    X, y = float32_problem
    assert peak_bytes(lambda: classifier(loss, n_jobs=1).fit(X, y)) < 2 * X.nbytes


@pytest.mark.parametrize("container", CONTAINERS, ids=["C", "F", "pandas", "polars", "csr"])
def test_no_container_of_float32_is_widened(float32_problem, container):
    X, y = float32_problem
    stored, model = container(X), classifier("logistic", n_jobs=1)
    assert peak_bytes(lambda: model.fit(stored, y)) < 2 * X.nbytes
    assert peak_bytes(lambda: model.predict(stored)) < 2 * X.nbytes


@every_loss
def test_empty_columns_get_zero_weights_and_change_nothing(loss):
    X, y = noisy(60, 5)
    columns = np.array([3, 10, 70_000, 1_000_000, 4_999_999])
    entries = X.ravel(), np.tile(columns, 60), np.arange(0, 301, 5)
    hashed = classifier(loss).fit(sp.csr_array(entries, shape=(60, 5_000_000)), y)
    np.testing.assert_array_equal(hashed.coef_[0].nonzero()[0], columns)
    np.testing.assert_allclose(hashed.coef_[:, columns], classifier(loss).fit(X, y).coef_, 1e-6)
