"""The pictures of a path and of a search."""

import numpy as np
import pytest
from problems import noisy

from maxmargin import LinearSVM, LinearSVMCV, LogisticRegression, plot, regularization_path


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_path_draws_each_weight_by_rising_c_and_names_the_largest(ax):
    models = regularization_path(LogisticRegression(), *noisy(d=9), [1.0, 0.01, 0.1])
    names = [f"${j}$" for j in range(9)]
    lines = plot.path(models, feature_names=names, ax=ax)
    largest = np.abs(models[0].coef_[0]).argmax()
    expected = [(models[k].C, models[k].coef_[0, largest]) for k in (1, 2, 0)]
    np.testing.assert_array_equal(lines[0].get_xydata(), expected)
    assert (len(lines), legend(ax)[0], legend(ax)[-1]) == (9, names[largest], "3 more")


def test_a_path_of_many_classes_draws_norms(ax):
    models = regularization_path(LinearSVM(), *noisy(classes=3), [0.1, 1.0])
    ends = [line.get_ydata()[-1] for line in plot.path(models, ax=ax)]
    np.testing.assert_allclose(sorted(ends), sorted(np.linalg.norm(models[1].coef_, axis=0)))


def test_a_validation_curve_shows_the_mean_and_the_choice(ax):
    model = LinearSVMCV(Cs=6, scoring="accuracy").fit(*noisy())
    line = plot.validation(model, ax=ax)
    np.testing.assert_array_equal(line.get_data(), [model.Cs_, model.scores_.mean(axis=0)])
    assert legend(ax)[-1] == f"chosen, C = {model.C_:.3g}"
    assert "accuracy" in ax.get_ylabel()


@pytest.mark.parametrize("draw", [plot.path, plot.validation])
def test_a_single_model_is_refused(draw):
    with pytest.raises(ValueError, match="must be a"):
        draw(LinearSVM().fit(*noisy()))
