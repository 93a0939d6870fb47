"""`LinearSVM(probability=True)`."""

import numpy as np
import pytest
from problems import noisy
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from maxmargin import LinearSVM, load, save

every_scheme = pytest.mark.parametrize("scheme", ["ovr", "ovo", "crammer_singer"])


def test_two_classes_agree_with_scikit_learns_calibration_and_leave_the_svm_alone():
    X, y = noisy(200)
    model, plain = LinearSVM(probability=True).fit(X, y), LinearSVM().fit(X, y)
    peer = CalibratedClassifierCV(plain, ensemble=False).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-4)
    np.testing.assert_allclose(expit(model.decision_function(X)), model.predict_proba(X)[:, 1])
    np.testing.assert_array_equal(model.coef_, plain.coef_)
    assert model.certificate_ == plain.certificate_


@every_scheme
def test_many_classes_are_calibrated_and_predict_follows(scheme, tmp_path):
    X, y = noisy(3300, classes=4)
    model = LinearSVM(probability=True, multi_class=scheme, cv=KFold(3)).fit(X[:300], y[:300])
    X, y = X[300:], y[300:]
    chances = model.predict_proba(X)
    np.testing.assert_allclose(chances, softmax(model.decision_function(X), axis=1))
    np.testing.assert_array_equal(model.predict(X), chances.argmax(axis=1))
    assert chances.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.05)
    assert log_loss(y, chances) < 0.7 * np.log(4)
    save(model, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(X), chances)


def test_there_are_probabilities_only_after_a_fit_that_asked_for_them():
    X, y = noisy()
    model = LinearSVM()
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model.fit(X, y).set_params(probability=True), "predict_proba")
    assert hasattr(model.fit(X, y), "predict_log_proba")
    assert not hasattr(model.set_params(probability=False).fit(X, y), "predict_proba")
    np.testing.assert_allclose(model.decision_function(X), X @ model.coef_[0] + model.intercept_)


def test_a_model_that_memorises_noise_is_not_confident():
    X, y = np.random.default_rng(0).normal(size=(80, 300)), np.arange(80) % 2
    model = LinearSVM(probability=True).fit(X, y)
    assert model.predict_proba(X).max() < 0.8
    assert np.corrcoef(model.decision_function(X), X @ model.coef_[0])[0, 1] > 0.999


@pytest.mark.parametrize("C", [1.0, np.inf])
@pytest.mark.parametrize("n", [1, 2, 30])
def test_separable_rows_give_confidence_that_grows_with_their_number(n, C):
    y = np.repeat([0, 1], n)
    X = 4.0 * y[:, None]
    chances = LinearSVM(C=C, probability=True).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(chances[np.arange(2 * n), y], (n + 1) / (n + 2), rtol=1e-6)


def test_constant_scores_give_the_classes_shares():
    X, y = np.ones((200, 2)), np.arange(200) % 4 == 0
    chances = LinearSVM(probability=True).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(chances[:, 1], 0.25, atol=0.01)


@every_scheme
@pytest.mark.parametrize("common", [2, 3])
@pytest.mark.parametrize("rare", [-1, 9])
def test_a_class_of_one_row(scheme, common, rare):
    X, y = noisy(90, classes=common, noise=0.2)
    y[0] = rare
    model = LinearSVM(probability=True, multi_class=scheme).fit(X, y)
    assert model.score(X, y) > 0.8
    assert 0.0 < model.predict_proba(X)[:, model.classes_ == rare].mean() < 0.05


def test_balanced_weights_give_balanced_probabilities():
    X, y = np.random.default_rng(0).normal(size=(400, 1)), np.arange(400) % 10 == 0
    model = LinearSVM(probability=True, class_weight="balanced").fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.03)


def test_tiny_weights_do_not_flatten_the_probabilities():
    X, y = noisy()
    plain = LinearSVM(probability=True).fit(X, y)
    tiny = LinearSVM(C=1e6, probability=True).fit(X, y, np.full(len(y), 1e-6))
    np.testing.assert_allclose(tiny.predict_proba(X), plain.predict_proba(X), atol=1e-6)


def test_folds_that_hold_nothing_out_are_reported():
    X, y = noisy()
    with pytest.warns(UserWarning, match="2 of the folds train on only one class"):
        LinearSVM(probability=True, cv=KFold(2)).fit(X, np.arange(60) >= 30)
    with pytest.warns(ConvergenceWarning) as caught:
        LinearSVM(probability=True, max_time=1e-9).fit(X, y)
    assert "fits on the folds ended with status 'max_time'" in str(caught[0].message)
