import math
import sys

import autograd.numpy as anp
import numpy as np
import pytest
from problems import noisy
from sklearn.exceptions import ConvergenceWarning

from maxmargin import LogisticRegression
from maxmargin.textbook import Cost, gradient_descent, newtons_method

X, Y = noisy()
both_optimisers = pytest.mark.parametrize("optimiser", [gradient_descent, newtons_method])


def square(w):
    return anp.sum(w**2)


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({"steplength": "fixed", "alpha": 0.25}, [8, 4, 2]),
        ({"steplength": "diminishing", "alpha": 0.25}, [8, 4, 3]),
        ({"steplength": "fixed", "alpha": 3, "normalized": True}, [8, 5, 2]),
        ({"steplength": "diminishing", "normalized": True}, [8, 7, 6.5]),
        ({"alpha": 4}, [8, 0, 0]),
        ({"alpha": 16, "normalized": True}, [8, 0, 0]),
    ],
)
def test_step_lengths_worked_by_hand(options, path):
    run = gradient_descent(square, 8, steps=2, **options)
    assert run.weights.tolist() == path
    assert run.costs.tolist() == [w**2 for w in path]


def test_the_best_weights_need_not_be_the_last():
    run = gradient_descent(square, [4], steps=2, alpha=5, steplength="fixed", normalized=True)
    assert (run.best, run.weights[-1]) == (-1, 4)


@pytest.mark.parametrize("scale", [0, 1, 1000])
@pytest.mark.parametrize(("optimiser", "steps"), [(gradient_descent, 300), (newtons_method, 30)])
def test_any_start_leads_to_logistic_regression(optimiser, steps, scale):
    model = LogisticRegression(C=1 / (2 * 2.0), tol=1e-12).fit(X, Y)
    start = scale * np.random.default_rng(0).standard_normal(5)
    run = optimiser(Cost(X, Y, loss="logistic", lam=2.0), start, steps=steps)
    assert run.best == pytest.approx(np.r_[model.intercept_, model.coef_[0]], abs=1e-5)
    assert np.all(np.diff(run.costs) <= 0)


@both_optimisers
def test_an_own_function_of_a_column_takes_the_same_steps(optimiser):
    signs = 2.0 * Y[:, None] - 1

    def softmax(w):
        losses = anp.log(1 + anp.exp(-signs * (w[0] + anp.dot(X, w[1:]))))
        return anp.sum(losses) + 0.1 * anp.dot(w[1:].T, w[1:])

    start = np.ones((5, 1), dtype=int)
    own = optimiser(softmax, start, steps=4)
    built_in = optimiser(Cost(X, Y, loss="logistic", lam=0.1), start, steps=4)
    assert own.weights.shape == (5, 5, 1)
    assert own.weights == pytest.approx(built_in.weights)
    assert own.costs == pytest.approx(built_in.costs)


@both_optimisers
def test_a_cost_written_with_pythons_max_may_reach_zero(optimiser):
    run = optimiser(lambda w: sum(max(0, 1 - weight) for weight in w), [-2, 0], steps=6)
    assert (run.costs[0], run.costs[-1]) == (4, 0)


@pytest.mark.parametrize("damping", [0, 1e-8])
def test_newton_copes_with_a_singular_or_badly_scaled_hessian(damping):
    awkward = np.c_[X * [1e6, 1, 1, 1e-2], X[:, 1], np.zeros(len(X))]
    run = newtons_method(Cost(awkward, Y, loss="logistic"), np.zeros(7), damping=damping)
    plain = newtons_method(Cost(X, Y, loss="logistic"), np.zeros(5))
    assert run.costs[-1] == pytest.approx(plain.costs[-1])


def test_newton_leaves_a_peak_for_a_valley():
    run = newtons_method(lambda w: (w[0] ** 2 - 1) ** 2 + w[1] ** 2, [0.1, 1])
    assert run.best == pytest.approx([1, 0], abs=1e-6)


def test_damping_is_added_to_the_curvature():
    assert newtons_method(square, [4], steps=1, damping=6).best == pytest.approx(3)


@pytest.mark.parametrize("cost", [square, Cost(X, Y, loss="squared_hinge")])
def test_a_diverging_run_ends_with_one_warning(cost):
    with pytest.warns(ConvergenceWarning, match="shorter steps") as caught:
        run = gradient_descent(cost, np.ones(5), steps=500, alpha=100, steplength="fixed")
    assert [warning.filename for warning in caught] == [__file__]
    assert 1 < len(run.costs) == len(run.weights) < 500
    assert np.isfinite(run.costs).all()


@both_optimisers
def test_a_point_without_a_derivative_ends_the_run(optimiser):
    with pytest.warns(ConvergenceWarning, match="after 0 of"):
        assert optimiser(lambda w: anp.sqrt(square(w)), [0, 0]).costs.tolist() == [0]


@both_optimisers
@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (Cost([1, 2], [1, 0], loss="zero_one"), "flat except where it jumps"),
        (lambda w: np.sum(np.exp(np.dot(X[:, :2], w))), "import autograd.numpy as np"),
        (lambda w: np.dot(w.T, w) + anp.sum(w), "import autograd.numpy as np"),
        (lambda w: anp.sum(np.dot(w.T, w) + anp.sum(w)), "import autograd.numpy as np"),
        (lambda w: math.exp(w[0, 0]), "import autograd.numpy as np"),
        (lambda w: w**2, "one number"),
        (lambda w: None, "returned None"),
        (lambda w: anp.log(-square(w)), "nan at the starting w"),
        (3.0, "without calling it"),
    ],
)
def test_a_cost_that_cannot_be_optimised_is_refused(optimiser, cost, message):
    with pytest.raises(ValueError, match=message):
        optimiser(cost, [[1], [2]])


@pytest.mark.parametrize(
    ("optimiser", "name", "value"),
    [
        (gradient_descent, "steps", 2.5),
        (gradient_descent, "alpha", 0),
        (gradient_descent, "alpha", "diminishing"),
        (gradient_descent, "steplength", 0.1),
        (gradient_descent, "normalized", "no"),
        (newtons_method, "steps", -1),
        (newtons_method, "damping", -1),
    ],
)
def test_bad_settings_are_refused(optimiser, name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        optimiser(square, [1], **{name: value})


@both_optimisers
def test_only_an_own_function_needs_autograd(optimiser, monkeypatch):
    monkeypatch.setitem(sys.modules, "autograd", None)
    assert len(optimiser(Cost(X, Y), np.zeros(5), steps=2).costs) == 3
    with pytest.raises(ImportError, match=r"maxmargin\[autograd\]"):
        optimiser(square, [1])
