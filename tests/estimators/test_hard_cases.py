"""Small, ordinary inputs on which other libraries return a wrong model or never return.

Each optimum was derived exactly, or found by Clarabel or HiGHS.
"""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import classifier, every_loss
from referee import assert_optimal
from sklearn.datasets import load_breast_cancer

from maxmargin import LinearSVM


def two_clouds(n, d, distance):
    y = np.resize([1, -1], n)
    X = np.random.default_rng(0).standard_normal((n, d))
    return X + np.outer(y, np.full(d, distance / np.sqrt(d))), y


def years():
    return np.c_[[2018.0, 2019, 2020, 2022, 2023, 2024]], np.repeat([-1, 1], 3), 1.0


def timestamp():
    X, y = two_clouds(200, 1, distance=2.0)
    return np.c_[X, 1.7e9 + 3e7 * np.random.default_rng(1).random(200)], y, 1.0


def age_and_income():
    X, y = two_clouds(200, 2, distance=1.3)
    return np.c_[45 + 12 * X[:, 0], 60_000 + 20_000 * X[:, 1]], y, 1.0


def huge_c():
    return *two_clouds(40, 2, distance=1.0), 1e10


def huge_values():
    return np.c_[[-2e100, -1e100, 1e100, 2e100]], np.repeat([-1, 1], 2), 1.0


def no_signal():
    rows = np.random.default_rng(0).standard_normal((10, 3))
    return np.vstack([rows, rows]), np.repeat([-1, 1], 10), 1.0


def fitted(case, loss="hinge"):
    X, y, C = case()
    return classifier(loss, C=C).fit(X, y)


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
@pytest.mark.parametrize(
    ("case", "loss", "optimum"),
    [
        (years, "hinge", 0.5),
        (years, "squared_hinge", 0.4),
        (timestamp, "hinge", 11.861063),
        (timestamp, "squared_hinge", 11.872064),
        (timestamp, "logistic", 16.009613),
        (age_and_income, "hinge", 47.286404),
        (huge_c, "hinge", 2.0592967880e11),
        (huge_values, "hinge", 5e-201),
        (huge_values, "squared_hinge", 5e-201),
        (no_signal, "hinge", 20.0),
        (no_signal, "logistic", 20 * np.log(2)),
    ],
)
def test_known_optimum(case, loss, optimum, storage):
    X, y, C = case()
    model = classifier(loss, C=C).fit(storage(X), y)
    assert assert_optimal(model, X, y).primal == pytest.approx(optimum, rel=1e-6, abs=0)


@every_loss
@pytest.mark.parametrize("case", [years, timestamp, age_and_income, huge_c, no_signal])
def test_every_loss_is_certified(case, loss):
    assert_optimal(fitted(case, loss), *case()[:2])


@pytest.mark.parametrize(
    ("case", "coef", "intercept"),
    [(years, [1], -2021), (huge_c, [0.93477, 0.83749], -0.344137), (huge_values, [1e-100], 0)],
)
def test_known_hyperplane(case, coef, intercept):
    model = fitted(case)
    np.testing.assert_allclose(model.coef_, [coef], rtol=1e-5)
    np.testing.assert_allclose(model.intercept_, [intercept], rtol=1e-5, atol=1e-9)


@every_loss
def test_a_time_column_does_not_hide_the_signal(loss):
    assert fitted(timestamp, loss).score(*timestamp()[:2]) >= 0.97


@every_loss
def test_no_signal_gives_the_zero_model(loss):
    model = fitted(no_signal, loss)
    np.testing.assert_allclose(np.append(model.coef_, model.intercept_), 0, atol=1e-9)


@every_loss
def test_raw_breast_cancer(loss):
    X, y = load_breast_cancer(return_X_y=True)
    assert_optimal(classifier(loss).fit(X, y), X, y)


@pytest.mark.parametrize("copies", [1, 1500])
def test_the_intercept_is_the_middle_of_its_optimal_interval(copies):
    # Every row is at its bound, so w = 0.07 and any b from -1 to 1 - 5 w is optimal.
    X, y = np.tile([0.0, 1, 3, 5], copies)[:, None], np.tile([0, 0, 1, 1], copies)
    model = LinearSVM(C=0.01 / copies).fit(X, y)
    assert model.coef_[0, 0] == pytest.approx(0.07)
    assert model.intercept_[0] == pytest.approx(-0.175)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_rows_that_nearly_all_tie_on_one_score(fit_intercept):
    rng = np.random.default_rng(0)
    X = (1.7e9 + 3e7 * rng.random((12_000, 1))) * (rng.random((12_000, 1)) < 0.3)
    y = rng.integers(3, size=len(X))
    assert LinearSVM(fit_intercept=fit_intercept).fit(X, y).certificate_.status == "optimal"
