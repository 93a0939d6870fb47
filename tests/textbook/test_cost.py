import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from problems import noisy
from scipy.optimize import approx_fprime

from maxmargin.textbook import Cost, sign

X, Y, W = np.array([[3, -1], [2, 3], [-1, 0]]), np.array([1, 1, -1]), np.array([0.5, 3])
FORMULAS = {
    "zero_one": lambda m, t: 1.0 * (m <= t),
    "perceptron": lambda m, t: np.maximum(0, t - m),
    "hinge": lambda m, t: np.maximum(0, t - m),
    "squared_hinge": lambda m, t: np.maximum(0, t - m) ** 2,
    "logistic": lambda m, t: np.logaddexp(0, t - m),
}
losses_with_a_slope = pytest.mark.parametrize("loss", list(FORMULAS)[1:])


def test_three_points_worked_by_hand():
    hinge = Cost(X, Y, reduction="mean", intercept=False)
    assert hinge.scores(W).tolist() == [-1.5, 10, -0.5]
    assert hinge.margins(W).tolist() == [-1.5, 10, 0.5]
    assert [Cost(X[[i]], Y[[i]], intercept=False)(W) for i in range(3)] == [2.5, 0, 0.5]
    assert hinge(W) == 1.0
    assert Cost(X, Y, loss="zero_one", reduction="mean", intercept=False)(W) == 1 / 3


def test_a_point_on_the_boundary_is_in_neither_class():
    assert sign([-2, 0, 1e-300]).tolist() == [-1, 0, 1]
    assert sign(0) == 0
    assert Cost(X, Y, loss="zero_one")([0, 0, 0]) == 3


@pytest.mark.parametrize("loss", FORMULAS)
@pytest.mark.parametrize("threshold", [None, 0, 0.3, 5])
def test_each_loss_follows_its_formula_far_from_the_boundary_too(loss, threshold):
    t = float("hinge" in loss) if threshold is None else threshold
    cost = Cost([1], [1], loss=loss, threshold=threshold, intercept=False)
    margins = np.array([-1e4, -2, 0, 0.3, 1, 7, 1e4])
    assert [cost([m]) for m in margins] == pytest.approx(FORMULAS[loss](margins, t))


@losses_with_a_slope
def test_derivatives_do_not_overflow(loss):
    cost = Cost([1, 1], [1, -1], loss=loss, intercept=False)
    is_squared = loss == "squared_hinge"
    assert cost.gradient([1e4]).item() == pytest.approx(20_002 if is_squared else 1)
    assert cost.hessian([1e4]).item() == pytest.approx(2 if is_squared else 0)


@losses_with_a_slope
@pytest.mark.parametrize("storage", [np.asarray, sp.coo_matrix])
@pytest.mark.parametrize(
    "options", [{}, {"lam": 0.7, "threshold": 0.4, "reduction": "mean"}, {"intercept": False}]
)
def test_derivatives_match_finite_differences(loss, storage, options):
    points, labels = noisy()
    cost = Cost(storage(points), labels, loss=loss, **options)
    w = np.random.default_rng(1).standard_normal(4 + options.get("intercept", True))
    assert cost.gradient(w) == pytest.approx(approx_fprime(w, cost), abs=1e-4)
    assert cost.hessian(w) == pytest.approx(approx_fprime(w, cost.gradient), abs=1e-4)


@pytest.mark.parametrize("threshold", [0, 0.1, 0.3, 1])
def test_the_hinge_pulls_only_below_its_threshold(threshold):
    cost = Cost([1], [1], threshold=threshold, intercept=False)
    assert cost.gradient([threshold]) == 0
    assert cost.gradient([np.nextafter(threshold, -1)]) == -1


def test_the_penalty_spares_the_intercept_and_is_not_averaged():
    w = [100, 1, 2]
    assert Cost(X, Y, lam=3, reduction="mean")(w) == pytest.approx(Cost(X, Y)(w) / 3 + 15)


@pytest.mark.parametrize("labels", [[1, 1, 0], Y > 0, Y[:, None], Y[None], pd.Series(Y * 1.0)])
@pytest.mark.parametrize("points", [X.tolist(), pd.DataFrame(X), sp.csc_array(X)])
def test_data_may_come_in_any_usual_form(points, labels):
    assert Cost(points, labels, intercept=False).margins(W).tolist() == [-1.5, 10, 0.5]


@pytest.mark.parametrize("w", [[0, 1, 3], np.array([[0], [1], [3]]), [[0.0, 1.0, 3.0]]])
def test_the_gradient_is_shaped_like_w(w):
    cost = Cost(X, Y)
    assert cost.gradient(w).tolist() == np.reshape([-1, -3, 1], np.shape(w)).tolist()
    assert (cost(w), cost.scores(w).shape, cost.hessian(w).shape) == (1, (3,), (3, 3))


def test_a_vector_is_one_feature_and_is_copied():
    points = np.array([1.0, 2.0, 3.0])
    cost = Cost(points, Y, intercept=False)
    points[:] = 0
    assert cost.scores(2).tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": X.T}, r"pass X\.T"),
        ({"X": X * np.nan}, "NaN"),
        ({"y": [1, 2, 2]}, "holds 1, 2"),
        ({"y": [-1, 0, 1]}, "y == label"),
        ({"y": ["a", "b", "a"]}, "holds 'a', 'b'"),
        ({"y": X}, "one label for each point"),
        ({"loss": "softmax"}, "'logistic'"),
        ({"lam": -1}, "lam must"),
        ({"threshold": np.nan}, "threshold must"),
        ({"reduction": "max"}, "reduction must"),
        ({"intercept": 0.5}, "intercept must"),
    ],
)
def test_bad_arguments_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        Cost(**{"X": X, "y": Y} | changes)


@pytest.mark.parametrize(
    ("w", "message"),
    [(W, r"length 3 \(the intercept"), ([0, np.inf, 0], "infinity"), ([1j, 0, 0], "real")],
)
def test_bad_weights_are_refused(w, message):
    with pytest.raises(ValueError, match=message):
        Cost(X, Y)(w)
