"""What `boundary` draws is where the model puts it."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model, svm
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from maxmargin import LinearSVM, LogisticRegression, MarginPerceptron, Perceptron, plot


def line_scores(drawing, score):
    """The scores at both ends of the lower margin, the boundary and the upper margin."""
    lower, upper = drawing.margins
    return np.array([score(line.get_xydata()) for line in (lower, drawing.boundary, upper)])


AT_THE_MARGINS = [[-1, -1], [0, 0], [1, 1]]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def notes_of(ax):
    return "".join(text.get_text() for text in ax.texts)


def points_of(drawing):
    return np.vstack([np.asarray(points.get_offsets()) for points in drawing.points])


@pytest.mark.parametrize(
    "model",
    [
        LinearSVM(),
        LogisticRegression(),
        MarginPerceptron(),
        Perceptron(),
        svm.LinearSVC(),
        svm.LinearSVC(fit_intercept=False),
        svm.SVC(kernel="linear"),
        linear_model.LogisticRegression(),
        linear_model.Perceptron(),
        linear_model.RidgeClassifier(),
    ],
    ids=repr,
)
def test_margins_lie_at_scores_of_minus_and_plus_one(model, blobs, ax):
    drawing = plot.boundary(model.fit(*blobs), *blobs, ax=ax)
    assert_allclose(line_scores(drawing, model.decision_function), AT_THE_MARGINS, atol=1e-12)
    buffer = model.decision_function(drawing.shading[0].get_xy())
    assert_allclose([buffer.min(), buffer.max()], [-1, 1])
    assert_array_equal(points_of(drawing), blobs[0])


def test_sparse_coefficients(blobs, ax):
    X, y = sp.csr_matrix(blobs[0]), blobs[1]
    for model in svm.SVC(kernel="linear").fit(X, y), svm.LinearSVC().fit(X, y).sparsify():
        drawing = plot.boundary(model, X, y, ax=ax)
        assert_allclose(line_scores(drawing, model.decision_function), AT_THE_MARGINS, atol=1e-12)


@pytest.mark.parametrize(
    "w", [[0.5, 2, 0], [0.5, 0, -2], [0, 1, 1], [0.5, 2, 1e-300], [[0.5], [1], [2]], [1, 2]]
)
def test_weight_vectors_at_any_angle(w, blobs, ax):
    b, *slopes = np.append(0, w)[-3:]
    drawing = plot.boundary(w, *blobs, ax=ax)
    assert_allclose(line_scores(drawing, lambda p: p @ slopes + b), AT_THE_MARGINS, atol=1e-12)


@pytest.mark.parametrize(
    ("scale", "shift"), [(1, 0), ([1e6, 1e-6], 0), (1, [1e9, -1e7]), (1e-9, 0)]
)
def test_the_axes_follow_the_data(scale, shift, blobs, ax):
    X, slopes = blobs[0] * scale + shift, np.ones(2) / scale
    b = -np.sum(slopes * shift)
    drawing = plot.boundary([b, *slopes], X, blobs[1], ax=ax)
    assert_allclose(line_scores(drawing, lambda p: p @ slopes + b), AT_THE_MARGINS, atol=1e-5)
    for (low, high), column in zip([ax.get_xlim(), ax.get_ylim()], X.T, strict=True):
        assert low < column.min() < column.max() < high
        assert high - low < 2 * np.ptp(column)


@pytest.mark.parametrize("width", [1, 2, 5])
def test_zero_weights_and_constant_rows(width, ax):
    plot.boundary(np.zeros(width + 1), np.ones((4, width)), [0, 0, 1, 1], ax=ax)
    ax.figure.savefig(io.BytesIO())
    assert "w = 0" in notes_of(ax)
    assert "boundary" not in legend_of(ax)


def test_a_distant_boundary_is_mentioned(blobs, ax):
    plot.boundary([100, 1, 1], *blobs, ax=ax)
    assert notes_of(ax) == "the boundary is out of view"


def test_one_feature(blobs, ax):
    drawing = plot.boundary([1, 2], blobs[0][:, :1], blobs[1], ax=ax)
    assert_allclose(line_scores(drawing, lambda p: 1 + 2 * p[:, 0]), AT_THE_MARGINS, atol=1e-12)
    assert_array_equal(points_of(drawing)[:, 0], blobs[0][:, 0])


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array, sp.coo_matrix, pl.DataFrame])
def test_more_features_keep_their_scores_and_main_direction(storage, ax):
    X, y = load_wine(return_X_y=True)
    model = LinearSVM().fit(storage(X), y > 1)
    drawing = plot.boundary(model, storage(X), y > 1, ax=ax)
    along, scores = points_of(drawing).T
    assert_allclose(scores, model.decision_function(storage(X)))
    assert_allclose(line_scores(drawing, lambda p: p[:, 1]), AT_THE_MARGINS, atol=1e-12)

    normal, centred = model.coef_[0] / np.linalg.norm(model.coef_), X - X.mean(axis=0)
    main = np.linalg.svd(centred - np.outer(centred @ normal, normal)).Vh[0]
    assert_allclose(along, centred @ main * np.sign(main[12]), atol=1e-6)
    assert "mostly" in ax.get_xlabel()


def test_wide_sparse_rows_are_not_filled_in(ax):
    X = sp.random_array((2000, 100_000), density=1e-4, format="csr", rng=0)
    w = np.random.default_rng(0).normal(size=100_000)
    drawing = plot.boundary(w, X, np.arange(2000) >= 1000, ax=ax)
    assert_allclose(points_of(drawing)[:, 1], X @ w)


def test_support_vectors_are_so_named_only_on_the_training_rows(blobs):
    X, y = blobs
    model = LinearSVM().fit(X, y)
    drawing = plot.boundary(model, X, y)
    assert_array_equal(drawing.circles.get_offsets(), model.support_vectors_)
    assert legend_of(drawing.ax)[-1] == f"support vectors ({len(model.support_)})"

    drawing = plot.boundary(model, X / 2, y)
    inside = y * model.decision_function(X / 2) <= 1.002
    assert_array_equal(drawing.circles.get_offsets(), X[inside] / 2)
    assert "support" not in legend_of(drawing.ax)[-1]


def test_many_rows_are_thinned_openly_and_a_rare_class_survives(ax):
    X, y = np.random.default_rng(0).normal(size=(100_000, 2)), np.arange(100_000) < 7
    drawing = plot.boundary([0, 1, 1], X, y, ax=ax)
    shown = len(points_of(drawing))
    assert shown < 2100
    assert len(drawing.points[1].get_offsets()) == 7
    assert notes_of(ax) == f"showing {shown:,} of 100,000 rows"


def test_the_regions_of_three_classes_hold_their_predictions(ax):
    X, y = load_iris(return_X_y=True)
    model = LogisticRegression().fit(X[:, :2], y)
    drawing = plot.boundary(model, X[:, :2], y, ax=ax)
    for k, region in enumerate(drawing.shading):
        held = region.get_path().contains_points(X[:, :2])
        assert_array_equal(held, model.predict(X[:, :2]) == k)
    assert len({points.get_paths()[0].vertices.tobytes() for points in drawing.points}) == 3


def test_with_more_classes_and_features_errors_lie_left_of_zero(ax):
    X, y = load_iris(return_X_y=True)
    model = LinearSVM().fit(X, y)
    drawing = plot.boundary(model, X, y, ax=ax)
    assert_array_equal(points_of(drawing)[:, 0] < 0, model.predict(X) != y)


@pytest.mark.parametrize("width", [1, 2])
def test_names_stay_plain_text(width, blobs, ax):
    X = pd.DataFrame(blobs[0], columns=[r"$\bad$ price", "b"]).iloc[:, :width]
    y = np.where(blobs[1] > 0, "_hidden", r"$\worse$")
    plot.boundary(LinearSVM().fit(X, y), X, y, ax=ax)
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    for name in r"$\bad$ price", "_hidden", r"$\worse$":
        assert f">{name}</text>" in picture.getvalue()


@pytest.mark.parametrize("width", [1, 2])
def test_characters_that_svg_forbids_are_spelled_out(width, blobs, ax):
    X, y = blobs[0][:, :width], np.where(blobs[1] > 0, "a\x1bb", "c\uffff")
    names = ["d\x00\ud800", "e\ufffe"][:width]
    plot.separators({"f\x07": np.ones(width)}, X, y, ax=[ax], feature_names=names)
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    text = "".join(ElementTree.fromstring(picture.getvalue()).itertext())
    for name in r"a\x1bb", r"c\uffff", r"d\x00\ud800", r"f\x07":
        assert name in text


def test_the_shapes_that_a_cost_takes_can_be_drawn(ax):
    drawing = plot.boundary([[-3.0, 2.0]], [0.0, 1.0, 2.0, 3.0], [[-1, -1, 1, 1]], ax=ax)
    assert_allclose(drawing.boundary.get_xdata(), 1.5)
    assert_array_equal(drawing.points[1].get_offsets()[:, 0], [2.0, 3.0])


def test_refusals(blobs, ax):
    X, y = blobs
    frame, iris = pd.DataFrame(X, columns=["a", "b"]), load_iris(return_X_y=True)
    model = LinearSVM().fit(X, y)
    for arguments, message in [
        ((LinearSVM(), X, y), "not a fitted linear classifier"),
        ((svm.SVC().fit(X, y), X, y), "not a fitted linear classifier"),
        ((make_pipeline(model), X, y), r"pipeline\[-1\]"),
        ((svm.SVC(kernel="linear").fit(*iris), *iris), "one score for each"),
        ((model, X[:, :1], y), "1 features but the model has 2"),
        ((model, X, y[1:]), "30 rows but y has 29"),
        ((model, X, y + 1), "not one of the model's classes"),
        ((model, X * np.nan, y), "NaN"),
        ((model, frame.assign(b="text"), y), "Column 'b'"),
        ((LinearSVM().fit(frame, y), frame[["b", "a"]], y), "fitted on 'a'"),
        (([1, 2, 3, 4], X, y), "needs 3 weights"),
        (([0, np.inf, 1], X, y), "not finite"),
        (([0, 1, 1], X, np.arange(30)), "two classes"),
        (("svm", X, y), "vector of weights"),
    ]:
        with pytest.raises(ValueError, match=message):
            plot.boundary(*arguments, ax=ax)
    with pytest.raises(ValueError, match="one name for each"):
        plot.boundary(model, X, y, ax=ax, feature_names=["a"])
    assert not ax.has_data()


def test_the_wine_example(ax):
    X, target = load_wine(return_X_y=True)
    sizes = np.abs(linear_model.LinearRegression().fit(X, target).coef_)
    assert sorted(np.argsort(sizes)[-2:]) == [6, 7]
    X, X_test, y, y_test = train_test_split(X[:, 6:8], target > 1, test_size=0.2, random_state=42)
    model = LinearSVM(C=1e5).fit(X, y)
    w, b = [-3.873239, -3.169014], 6.147887
    assert_allclose([*model.coef_[0], *model.intercept_], [*w, b], rtol=0, atol=1e-6)
    assert model.score(X_test, y_test) == pytest.approx(35 / 36)

    drawing = plot.boundary(model, X, y, ax=ax)
    assert_allclose(line_scores(drawing, lambda p: p @ w + b), AT_THE_MARGINS, atol=1e-5)
    assert len(drawing.circles.get_offsets()) == len(model.support_)


ON_GIVEN_AXES = """
import sys
import matplotlib
from matplotlib.figure import Figure

def settings():  # reading the backend would import pyplot
    return {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}

before = settings()
from maxmargin import plot
plot.boundary([0, 1, 1], [[1, 1], [-1, -1]], [1, -1], ax=Figure().add_subplot())
print("matplotlib.pyplot" in sys.modules, settings() == before)
"""


def test_given_axes_need_no_pyplot_and_change_no_settings():
    printed = subprocess.check_output([sys.executable, "-c", ON_GIVEN_AXES], text=True)
    assert printed.split() == ["False", "True"]
