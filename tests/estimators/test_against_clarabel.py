"""The optimum agrees with that of an independent solver."""

import numpy as np
import pytest
from conic import optimum
from problems import classifier, every_loss, noisy
from referee import assert_optimal

from maxmargin import LinearSVM, LogisticRegression

with_and_without_intercept = pytest.mark.parametrize("fit_intercept", [True, False])


def assert_agrees(model, expected):
    assert model.certificate_.primal == pytest.approx(expected.objective, rel=1e-6)
    np.testing.assert_allclose(model.coef_, expected.coef, atol=1e-3 * np.abs(expected.coef).max())


@every_loss
@with_and_without_intercept
@pytest.mark.parametrize("C", [0.01, 100.0])
@pytest.mark.parametrize("shape", [(60, 4), (20, 70)])
def test_two_classes(loss, fit_intercept, C, shape):
    X, y = noisy(*shape)
    X, weights = X + 1, np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = classifier(loss, C=C, fit_intercept=fit_intercept).fit(X, y, weights)
    assert_agrees(model, optimum(X, y, loss, C, weights, fit_intercept))
    assert_optimal(model, X, y, weights)


@with_and_without_intercept
@pytest.mark.parametrize("classes", [3, 5])
def test_softmax(classes, fit_intercept):
    X, y = noisy(classes=classes)
    X, weights = X + 1, np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = LogisticRegression(C=2, fit_intercept=fit_intercept).fit(X, y, weights)
    assert_agrees(model, optimum(X, y, "logistic", 2, weights, fit_intercept))
    assert_optimal(model, X, y, weights)
    assert model.intercept_.sum() == pytest.approx(0, abs=1e-12)


@with_and_without_intercept
def test_hard_margin(fit_intercept):
    X, y = noisy(noise=0)
    X -= X.mean(axis=0)
    model = LinearSVM(C=np.inf, fit_intercept=fit_intercept).fit(X, y)
    assert_agrees(model, optimum(X, y, "hinge", np.inf, fit_intercept=fit_intercept))


@with_and_without_intercept
@pytest.mark.parametrize("classes", [2, 3])
def test_unpenalised_logistic_regression(classes, fit_intercept):
    X, y = noisy(classes=classes, noise=1.5)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = LogisticRegression(C=np.inf, fit_intercept=fit_intercept).fit(X, y, weights)
    expected = optimum(X, y, "logistic", np.inf, weights, fit_intercept)
    assert model.certificate_.status == "optimal"
    assert model.certificate_.residual <= 1e-9
    assert model.certificate_.primal == pytest.approx(expected.objective, rel=1e-6)
    assert model.certificate_.dual == pytest.approx(expected.objective, rel=1e-6)
