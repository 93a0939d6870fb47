"""`regularization_path` and `warm_start`: the same optima as cold fits, in fewer steps."""

import numpy as np
import pytest
from problems import classifier, every_loss, noisy, sparse_text
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from maxmargin import LinearSVM, LinearSVMCV, LogisticRegression, regularization_path


def assert_as_cold(model, X, y, weights=None):
    cold = clone(model).fit(X, y, weights)
    assert model.certificate_.status == "optimal"
    assert model.certificate_.primal == pytest.approx(cold.certificate_.primal, rel=2e-6)
    return cold


@every_loss
@pytest.mark.parametrize("data", [noisy(6000, 8), sparse_text()], ids=["tall", "wide"])
def test_a_path_reaches_the_cold_optima_in_fewer_steps(loss, data):
    models = regularization_path(classifier(loss, n_jobs=1), *data, 20)
    cold = [assert_as_cold(model, *data) for model in models]
    assert sum(model.n_iter_ for model in models) < sum(model.n_iter_ for model in cold)


@pytest.mark.parametrize(
    "estimator",
    [
        LinearSVM(multi_class="ovo", intercept_scaling=2.0),
        LinearSVM(multi_class="crammer_singer"),
        LinearSVM(penalty="l1", fit_intercept=False),
        LinearSVM(loss="squared_hinge", probability=True, cv=2),
        LogisticRegression(penalty="elasticnet", l1_ratio=0.5),
    ],
    ids=repr,
)
def test_a_path_keeps_the_order_given_and_every_setting(estimator):
    (X, y), weights, Cs = noisy(classes=3), np.arange(60) % 3, [1.0, 0.1, 3.0, 1.0, 0.3]
    models = regularization_path(estimator, X, y, Cs, sample_weight=weights)
    assert [model.get_params() for model in models] == [
        estimator.get_params() | {"C": C} for C in Cs
    ]
    assert not hasattr(estimator, "coef_")
    for model in models:
        assert_as_cold(model, X, y, weights)


def test_threads_share_a_wide_path_that_ends_at_the_hard_margin():
    X, y = sparse_text(n=100)
    for model in regularization_path(LinearSVM(n_jobs=2), X, y, [np.inf, 0.1, 1.0, 10.0, 3.0]):
        assert_as_cold(model, X, y)


@pytest.mark.parametrize("intercept", [{}, {"fit_intercept": False}, {"intercept_scaling": 1.0}])
@pytest.mark.parametrize(
    ("loss", "scheme"),
    [("hinge", "ovr"), ("squared_hinge", "ovo"), ("logistic", "ovr"), ("logistic", "softmax")],
)
def test_an_l1_grid_starts_where_every_weight_is_zero(loss, scheme, intercept):
    X, y = noisy(classes=3)
    model = classifier(loss, penalty="l1", multi_class=scheme, **intercept)
    first = regularization_path(model, X, y, 2)[0]
    assert not first.coef_.any()
    assert model.set_params(C=(3.0 if loss == "hinge" else 1.05) * first.C).fit(X, y).coef_.any()


def test_the_grid_follows_units_and_weights():
    X, y = noisy()
    plain = regularization_path(LinearSVM(), X, y, 3)
    scaled = regularization_path(LinearSVM(), 10.0 * X + 7.0, y, 3, sample_weight=np.ones(60))
    np.testing.assert_allclose([100.0 * one.C for one in scaled], [one.C for one in plain])


def test_each_unproven_fit_on_a_path_warns():
    with pytest.warns(ConvergenceWarning, match="The fit at C=[12] is not proven") as caught:
        models = regularization_path(LinearSVM(max_time=1e-9), *noisy(), [1, 2])
    assert len(caught) == 2
    assert {model.certificate_.status for model in models} == {"max_time"}


def test_a_path_refuses_what_it_cannot_do():
    for Cs in [], [1, -1], [np.nan], 1, 0.5, "auto", [[1.0]]:
        with pytest.raises(ValueError, match="Cs must be"):
            regularization_path(LinearSVM(), *noisy(), Cs)
    with pytest.raises(TypeError, match="not LinearSVMCV"):
        regularization_path(LinearSVMCV(), *noisy(), 3)
    with pytest.raises(ValueError, match="needs a finite C"):
        regularization_path(LinearSVM(penalty="l1"), *noisy(), [1.0, np.inf])


@every_loss
@pytest.mark.parametrize("data", [noisy(classes=3), sparse_text()], ids=["dense", "wide"])
def test_a_warm_start_at_the_optimum_is_quick(loss, data):
    model = classifier(loss, warm_start=True).fit(*data).fit(*data)
    assert model.n_iter_ < assert_as_cold(model, *data).n_iter_


@every_loss
def test_a_warm_start_survives_any_change(loss):
    model = classifier(loss, warm_start=True)
    for data, changes in [
        (noisy(), {}),
        (noisy(seed=1), {"C": 1e4}),
        (noisy(n=40), {"C": 1e-4}),
        (noisy(classes=3), {"C": 1.0}),
        (noisy(classes=3), {"multi_class": "ovr" if loss == "logistic" else "ovo"}),
        (noisy(classes=3), {"fit_intercept": False, "penalty": "l1"}),
        (sparse_text(), {"fit_intercept": True, "penalty": "l2"}),
        (sparse_text(seed=1), {}),
        (sparse_text(n=300), {}),
    ]:
        assert_as_cold(model.set_params(**changes).fit(*data), *data)
