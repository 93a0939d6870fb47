"""One wild value changes neither the optimum nor what can be proven."""

import numpy as np
import pytest
from problems import classifier, every_loss, noisy
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import ConvergenceWarning

from maxmargin import LinearSVM, LogisticRegression, MarginPerceptron, NotSeparableError


@pytest.mark.parametrize("row", [0, 1, 31])
@pytest.mark.parametrize(
    "model", [LinearSVM(), LogisticRegression(), LogisticRegression(C=np.inf), MarginPerceptron()]
)
def test_a_sentinel_far_on_its_own_side_is_as_good_as_absent(model, row):
    X, y = noisy(2000, 5)
    rest = np.arange(2000) != row
    without = model.fit(X[rest], y[rest]).certificate_.primal
    X[row, 0] = 99999999999 * np.sign(model.coef_[0, 0]) * (2 * y[row] - 1)
    assert model.fit(X, y).certificate_.primal == pytest.approx(without, rel=1e-6)


def test_an_outlier_does_not_make_the_hulls_meet():
    svm = LinearSVM(C=np.inf).fit([[0], [1], [2], [3], [1e13]], [0, 0, 1, 1, 1])
    assert [svm.coef_[0, 0], svm.intercept_[0]] == pytest.approx([2, -3])


@every_loss
def test_a_dual_lost_in_rounding_proves_nothing(loss):
    X, y = noisy(2000, 5)
    nanoseconds = 1e9 * (1.7e9 + np.random.default_rng(0).uniform(0, 3e7, 2000))
    with pytest.warns(ConvergenceWarning, match="scales"):
        model = classifier(loss).fit(np.c_[X, nanoseconds], y)
    in_seconds = classifier(loss).fit(np.c_[X, nanoseconds / 1e9], y)
    assert model.certificate_.primal == pytest.approx(in_seconds.certificate_.primal, rel=1e-6)


def test_ordinary_data_reaches_a_very_small_tol():
    X, y = load_digits(return_X_y=True)
    assert LinearSVM(tol=1e-11).fit(X, y == 3).certificate_.gap <= 1e-11


def test_the_first_inseparable_class_is_the_one_reported():
    for _ in range(10):
        with pytest.raises(NotSeparableError) as raised:
            LinearSVM(C=np.inf, n_jobs=2).fit(*load_iris(return_X_y=True))
        assert raised.value.label == 1


def test_softmax_with_hundreds_of_classes():
    X, y = noisy(900, 3)[0], np.arange(900) % 300
    assert LogisticRegression().fit(X, y).certificate_.status == "optimal"


def test_a_pair_of_classes_far_from_the_rest_has_its_own_centre():
    X, y = load_iris(return_X_y=True)
    X[y == 0, 0] += 1e12
    rows = np.r_[np.tile(np.arange(50), 3), 50:150]
    model = LinearSVM(multi_class="ovo").fit(X[rows], y[rows])
    np.testing.assert_allclose(model.coef_[2], -LinearSVM().fit(X[50:], y[50:]).coef_[0], 1e-7)
