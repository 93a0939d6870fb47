"""The examples of Machine Learning Refined, on the book's own data."""

from itertools import combinations

import numpy as np
import pytest

from maxmargin import LinearSVM, LogisticRegression
from maxmargin.textbook import Cost, gradient_descent, newtons_method

pytestmark = pytest.mark.data

WIDEST_MARGIN = 0.528659


def read(folder, name):
    table = np.loadtxt(folder / "textbook" / name, delimiter=",")
    return table[:, :-1], table[:, -1]


@pytest.fixture
def separable(data_folder):
    return read(data_folder, "svm_demo_data.csv")


def random_starts(count):
    return [np.random.default_rng(seed).standard_normal(3) for seed in range(count)]


def degrees_between(u, v):
    return np.degrees(np.arccos(u @ v / np.linalg.norm(u) / np.linalg.norm(v)))


def test_fifty_diminishing_steps_bring_the_cost_to_about_forty(data_folder):
    cost = Cost(*read(data_folder, "3d_classification_data_v0.csv"))
    ends = [
        gradient_descent(cost, w, alpha=0.01, steplength="diminishing").costs[-1]
        for w in random_starts(21)
    ]
    assert np.median(ends) == pytest.approx(40, abs=3)
    assert min(ends) > 30.959670


def test_three_starts_give_three_separators_narrower_than_the_svm(separable):
    cost = Cost(*separable)
    found = [gradient_descent(cost, w, steplength="diminishing").best for w in random_starts(3)]
    for w in found:
        assert 0 < 2 * cost.margins(w).min() / np.linalg.norm(w[1:]) < WIDEST_MARGIN
    assert all(degrees_between(u[1:], v[1:]) > 1 for u, v in combinations(found, 2))


@pytest.mark.parametrize(
    ("lam", "expected"),
    [(1e-3, [0.31869, -6.15639, -11.08152]), (0.02, [0.13261, -2.81442, -5.18888])],
)
def test_newton_on_the_softmax_cost_is_logistic_regression(separable, lam, expected):
    for w in random_starts(5):
        run = newtons_method(Cost(*separable, loss="logistic", lam=lam), w)
        assert run.best == pytest.approx(expected, abs=1e-5)
    model = LogisticRegression(C=1 / (2 * lam), tol=1e-12).fit(*separable)
    assert np.r_[model.intercept_, model.coef_[0]] == pytest.approx(expected, abs=1e-4)


def test_the_softmax_cost_only_approaches_the_widest_margin(separable):
    svm = LinearSVM(C=np.inf).fit(*separable)
    assert svm.margin_ == pytest.approx(WIDEST_MARGIN, abs=1e-6)
    costs = [Cost(*separable, loss="logistic", lam=lam) for lam in (1e-3, 1e-8)]
    found = [newtons_method(cost, np.zeros(3), steps=40).best for cost in costs]
    first, second = (degrees_between(w[1:], svm.coef_[0]) for w in found)
    assert first == pytest.approx(8.4, abs=0.05)
    assert 0 < second < first
