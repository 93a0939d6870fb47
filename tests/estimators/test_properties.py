"""Default settings reach the optimum whatever the units, the offsets, C and the degeneracy."""

from typing import NamedTuple

import numpy as np
import pytest
from conic import optimum
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import classifier, every_loss, noisy
from referee import assert_optimal

QUIRKS = ["ties", "rare class", "duplicate rows", "duplicate columns"]


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    C: float


def powers_of_ten(low, high):
    return st.integers(2 * low, 2 * high).map(lambda k: 10 ** (k / 2))


@st.composite
def cases(draw, max_rows=120, classes=2, scales=(-6, 6), costs=(-4, 6)):
    n, d = draw(st.integers(2 * classes, max_rows)), draw(st.integers(1, 8))
    noise, seed = draw(st.sampled_from([1.0, 0.2, 0.0])), draw(st.integers(0, 999))
    X, y = noisy(n, d, classes, noise, seed)
    rng = np.random.default_rng(seed)
    quirks = draw(st.sets(st.sampled_from(QUIRKS)))

    if "ties" in quirks:
        X = X.round()
    if "rare class" in quirks:
        y[y == 0] = 1
    y[:classes] = np.arange(classes)
    if "duplicate rows" in quirks:
        rows = np.r_[np.arange(n), rng.integers(n, size=n // 2)]
        X, y = X[rows], y[rows]

    def per_column(values):
        return np.array(draw(st.lists(values, min_size=d, max_size=d)))

    offsets = per_column(st.just(0.0) | powers_of_ten(0, 6)) * rng.choice([-1, 1], d)
    X = (X + offsets) * per_column(powers_of_ten(*scales))
    if "duplicate columns" in quirks:
        X = np.c_[X, X[:, rng.integers(d, size=2)]]
    return Case(X, y, draw(powers_of_ten(*costs)))


@every_loss
@settings(max_examples=150)
@given(case=cases())
def test_two_classes(loss, case):
    assert_optimal(classifier(loss, C=case.C).fit(case.X, case.y), case.X, case.y)


@every_loss
@settings(max_examples=40)
@given(case=cases(classes=3))
def test_three_classes(loss, case):
    assert_optimal(classifier(loss, C=case.C).fit(case.X, case.y), case.X, case.y)


@every_loss
@settings(max_examples=25)
@given(case=cases(max_rows=40, scales=(-2, 2), costs=(-3, 2)))
def test_a_sample_agrees_with_clarabel(loss, case):
    """Over the ranges in which Clarabel itself is accurate."""
    model = classifier(loss, C=case.C).fit(case.X, case.y)
    expected = optimum(case.X, case.y, loss, case.C).objective
    assert model.certificate_.primal == pytest.approx(expected, rel=1e-6, abs=0)
