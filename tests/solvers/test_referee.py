"""The referee that the other tests lean on brackets the optimum, and is not easily pleased."""

import pytest
from conic import optimum
from problems import classifier, every_loss, noisy
from referee import bounds


@pytest.mark.parametrize(
    ("loss", "classes"), [("hinge", 2), ("squared_hinge", 2), ("logistic", 2), ("logistic", 3)]
)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_bounds_of_a_wrong_model_still_hold(loss, classes, fit_intercept):
    X, y = noisy(classes=classes)
    model = classifier(loss, C=0.3, fit_intercept=fit_intercept).fit(X, y)
    model.C = 1.0
    found = bounds(model, X, y)
    assert found.dual < optimum(X, y, loss, fit_intercept=fit_intercept).objective < found.primal
    assert found.gap > 1e-3


@every_loss
@pytest.mark.parametrize("name", ["coef_", "intercept_"])
def test_a_small_error_is_caught(loss, name):
    X, y = noisy()
    model = classifier(loss).fit(X, y)
    getattr(model, name)[0] += 0.01
    assert bounds(model, X, y).gap > 1e-6
