"""The perceptron makes Rosenblatt's updates, and knows when to stop."""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import noisy, sparse_text
from sklearn.exceptions import ConvergenceWarning

from maxmargin import Perceptron, load, save

either_average = pytest.mark.parametrize("average", [False, True])
any_storage = pytest.mark.parametrize("store", [np.asarray, np.asfortranarray, sp.csr_array])


def by_the_book(X, y, weights, classes):
    """The weights after each row of one pass."""
    theta, history = np.zeros((classes, X.shape[1] + 1)), []
    for x, own, weight in zip(np.c_[X, np.ones(len(X))], y, weights, strict=True):
        scores = theta @ x
        rival = max((k for k in range(classes) if k != own), key=scores.__getitem__)
        if scores[own] <= scores[rival]:
            theta[own] += weight * x
            theta[rival] -= weight * x
        history.append(theta[1:].copy() if classes == 2 else theta.copy())
    return np.array(history)


def theta_of(model):
    return np.c_[model.coef_, model.intercept_]


@either_average
@any_storage
@pytest.mark.parametrize("classes", [2, 4])
def test_batches_add_up_to_one_textbook_pass(classes, store, average):
    X, y = noisy(90, 5, classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, 90)
    model = Perceptron(average=average)
    for batch in np.split(np.arange(90), [1, 40]):
        model.partial_fit(store(X[batch]), y[batch], range(classes), weights[batch])
    history = by_the_book(X, y, weights, classes)
    np.testing.assert_allclose(theta_of(model), history.mean(0) if average else history[-1], 1e-10)


@either_average
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("make", [noisy, sparse_text])
def test_separable_data_ends_without_a_mistake(make, classes, average):
    X, y = make(300, classes=classes, noise=0)
    model = Perceptron(average=average).fit(X, y)
    assert model.score(X, y) == 1.0
    assert model.certificate_ is None


def test_a_class_between_two_others_is_separated():
    X, y = np.array([[-3], [-2], [-0.5], [0.5], [2], [3]]), [0, 0, 1, 1, 2, 2]
    assert Perceptron().fit(X, y).score(X, y) == 1.0


@pytest.mark.parametrize("limit", [{"max_iter": 2}, {"max_time": 1e-9}, {}])
def test_a_limit_on_separable_data_warns(limit):
    X, y = np.array([[2018.0], [2019], [2020], [2022], [2023], [2024]]), [0, 0, 0, 1, 1, 1]
    with pytest.warns(ConvergenceWarning, match="mistakes left"):
        Perceptron(**limit).fit(X, y)


@pytest.mark.parametrize("classes", [2, 3])
def test_inseparable_data_keeps_the_best_weights_without_a_warning(classes, capsys):
    X, y = noisy(200, 3, classes)
    model = Perceptron(verbose=True).fit(X, y)
    mistakes = [int(line.split()[3]) for line in capsys.readouterr().err.splitlines()]
    assert len(mistakes) == model.n_iter_ < 1000
    assert np.count_nonzero(model.predict(X) != y) == min(mistakes) < max(mistakes)


def test_wide_inseparable_data_gives_up_with_a_warning():
    X, y = sparse_text(200)
    with pytest.warns(ConvergenceWarning, match="may not be separable"):
        Perceptron().fit(sp.vstack([X, X[:5]]), np.r_[y, 1 - y[:5]])


def test_the_order_is_seeded_and_can_be_left_alone():
    X, y = noisy(noise=0)
    assert (Perceptron().fit(X, y).coef_ == Perceptron().fit(X, y).coef_).all()
    assert (Perceptron().fit(X, y).coef_ != Perceptron(random_state=1).fit(X, y).coef_).any()
    with pytest.warns(ConvergenceWarning):
        model = Perceptron(shuffle=False, max_iter=1).fit(X, y)
    np.testing.assert_allclose(theta_of(model), by_the_book(X, y, np.ones(len(y)), 2)[-1])


def test_no_intercept_stays_zero():
    X, _ = noisy()
    model = Perceptron(fit_intercept=False).fit(X, X[:, 0] > 0)
    assert model.intercept_ == 0.0
    assert model.score(X, X[:, 0] > 0) == 1.0


@either_average
def test_a_saved_model_goes_on_learning_as_the_original_does(average, tmp_path):
    X, y = noisy(classes=3)
    model = Perceptron(average=average).partial_fit(X[:30], y[:30], [0, 1, 2])
    save(model, tmp_path / "model")
    resumed = load(tmp_path / "model").partial_fit(X[30:], y[30:])
    np.testing.assert_array_equal(theta_of(resumed), theta_of(model.partial_fit(X[30:], y[30:])))


@pytest.mark.parametrize(
    ("params", "classes", "message"),
    [
        ({}, None, "needs `classes`"),
        ({}, ["a", "c"], r"not in `classes`: \['b'\]"),
        ({"class_weight": "balanced"}, ["a", "b"], "cannot balance"),
    ],
)
def test_partial_fit_refusals(params, classes, message):
    with pytest.raises(ValueError, match=message):
        Perceptron(**params).partial_fit([[0], [1]], ["a", "b"], classes)
