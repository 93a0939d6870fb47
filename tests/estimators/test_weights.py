"""Sample weights and class weights mean what they say."""

import numpy as np
import pytest
import scipy.sparse as sp
from problems import both_svm_losses, classifier, every_loss, noisy
from referee import assert_optimal

from maxmargin import LinearSVM


def assert_same_scores(first, second, X):
    np.testing.assert_array_equal(first.classes_, second.classes_)
    np.testing.assert_allclose(
        first.decision_function(X), second.decision_function(X), rtol=1e-7, atol=1e-9
    )


@every_loss
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
@pytest.mark.parametrize(("n", "d", "classes"), [(60, 4, 2), (60, 4, 3), (15, 30, 3)])
def test_integer_weights_equal_repeated_rows(loss, class_weight, n, d, classes):
    X, y = noisy(n, d, classes)
    counts = np.random.default_rng(0).integers(0, 5, n)
    weighted = classifier(loss, class_weight=class_weight).fit(X, y, counts)
    repeated = classifier(loss, class_weight=class_weight)
    repeated.fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_same_scores(weighted, repeated, X)
    assert weighted.certificate_.primal == pytest.approx(repeated.certificate_.primal, rel=1e-6)


@every_loss
def test_one_number_weighs_every_row(loss):
    X, y = noisy()
    assert_same_scores(classifier(loss).fit(X, y, 3), classifier(loss, C=3).fit(X, y), X)


@every_loss
def test_balanced_gives_each_class_the_same_total(loss):
    X, y = noisy(classes=3)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = classifier(loss, class_weight="balanced").fit(X, y, weights)
    assert_optimal(model, X, y, weights * weights.sum() / (3 * np.bincount(y, weights)[y]))


@both_svm_losses
def test_a_class_weight_applies_on_both_sides_of_one_vs_rest(loss):
    X, y = noisy(classes=3)
    model = LinearSVM(loss=loss, class_weight={0: 5, 2: 0.25}).fit(X, y)
    for k in range(3):
        alone = LinearSVM(loss=loss).fit(X, y == k, np.array([5, 1, 0.25])[y])
        np.testing.assert_allclose(
            model.decision_function(X)[:, k], alone.decision_function(X), atol=1e-9
        )


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
def test_zero_weights_do_not_shift_the_support(storage):
    X = storage(np.c_[[-9.0, -8, -1, 1, 8, 9]])
    model = LinearSVM().fit(X, [0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 1])
    assert model.support_.tolist() == [2, 3]
    assert sp.csr_array(model.support_vectors_).toarray().tolist() == [[-1], [1]]


@every_loss
@pytest.mark.parametrize(
    ("weights", "class_weight"),
    [([0, 0, 1, 1, 1, 1], None), ([0, 0, 1, 1, 1, 1], "balanced"), (None, {0: 0})],
)
def test_a_class_of_zero_weight_is_left_out(loss, weights, class_weight):
    X = np.c_[[0, 1, 5, 6, 10, 11]]
    model = classifier(loss, class_weight=class_weight).fit(X, [0, 0, 1, 1, 2, 2], weights)
    assert model.classes_.tolist() == [1, 2]
    assert model.predict(X[2:]).tolist() == [1, 1, 2, 2]


@every_loss
def test_an_outlier_of_zero_weight_changes_nothing(loss):
    X, y = noisy()
    padded = classifier(loss).fit(np.r_[np.full((1, 4), 1e200), X], np.r_[0, y], np.arange(61) > 0)
    assert_same_scores(padded, classifier(loss).fit(X, y), X)


@every_loss
def test_weights_across_twelve_orders_of_magnitude(loss):
    X, y = noisy(200)
    weights = 10 ** np.random.default_rng(0).uniform(-6, 6, 200)
    assert_optimal(classifier(loss).fit(X, y, weights), X, y, weights)


def test_class_weight_may_name_a_class_that_a_fold_lacks():
    X, y = noisy()
    model = LinearSVM(class_weight={0: 2, 1: 1, 2: 9}).fit(X, y)
    assert_optimal(model, X, y, np.where(y == 0, 2, 1))
