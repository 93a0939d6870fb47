"""Which rows to show, and where they go in a plane that keeps the scores true."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp

from maxmargin._types import Floats, Indices, Mask
from maxmargin.plot._scene import Scene, dense
from maxmargin.plot._style import shortened

_MOST_ROWS = 2000
_FEW = 50  # a class, or a set of circled rows, this small survives thinning whole


@dataclass(frozen=True)
class View:
    """A plane in which the point p has the scores `coef @ p + intercept`."""

    kind: Literal["features", "projection", "strips"]
    rows: Indices
    points: Floats
    coef: Floats
    intercept: Floats
    axis_names: tuple[str, str]


def shown_rows(scene: Scene, circled: Mask | None = None) -> Indices:
    """All rows, or a repeatable sample that loses no class."""
    n = len(scene.labels)
    if n <= _MOST_ROWS:
        return np.arange(n)
    order = np.random.default_rng(0).permutation(n)
    shown = np.zeros(n, dtype=bool)
    shown[order[:_MOST_ROWS]] = True
    shuffled = scene.labels[order]
    for k in range(len(scene.classes)):
        shown[order[shuffled == k][:_FEW]] = True
    if circled is not None and circled.sum() <= _FEW:
        shown |= circled
    return shown.nonzero()[0]


def linear_view(scene: Scene, rows: Indices) -> View:
    """The features themselves if there are one or two. With more there must be two classes."""
    X, names = scene.X[rows], scene.feature_names
    if X.shape[1] == 1:
        points = np.column_stack([dense(X), _strips(scene.labels[rows])])
        coef = np.pad(scene.coef, ((0, 0), (0, 1)))
        return View("strips", rows, points, coef, scene.intercept, (shortened(names[0]), "class"))
    if X.shape[1] == 2:
        axis_names = shortened(names[0]), shortened(names[1])
        return View("features", rows, dense(X), scene.coef, scene.intercept, axis_names)

    direction, along = _main_direction(X, scene.coef[0] / (scene.norm or 1.0))
    name, heaviest = "main direction orthogonal to w", direction.argmax()
    if direction[heaviest] ** 2 > 0.5:
        name += f" (mostly {shortened(names[heaviest], 24)})"
    points = np.column_stack([along, scene.scores[rows]])
    return View("projection", rows, points, np.array([[0.0, 1.0]]), np.zeros(1), (name, "score"))


def lead_view(scene: Scene, rows: Indices) -> View:
    """Many classes: each row's lead over its best rival, which is positive if it is predicted."""
    scores, labels = scene.scores[rows], scene.labels[rows]
    own = np.arange(len(rows)), labels
    leads = scores[own]
    scores[own] = -np.inf
    points = np.column_stack([leads - scores.max(axis=1), _strips(labels)])
    names = "score of the true class, less the best other score", "true class"
    return View("strips", rows, points, np.array([[1.0, 0.0]]), np.zeros(1), names)


def _strips(labels: Indices) -> Floats:
    return labels + np.random.default_rng(0).uniform(-0.28, 0.28, len(labels))


def _main_direction(X: Any, normal: Floats) -> tuple[Floats, Floats]:
    """The first principal direction orthogonal to `normal`, and the rows' coordinates along it.

    Subspace iteration needs only products, so sparse X is centred without being filled in.
    """
    X = X.astype(np.float64)
    mean = np.asarray(X.mean(axis=0)).ravel()
    if not sp.issparse(X):
        X -= mean  # explicitly, since columns far from zero would cancel
        mean = np.zeros_like(mean)

    def along(directions: Floats) -> Floats:
        return X @ directions - mean @ directions

    def orthogonal(directions: Floats) -> Floats:
        return directions - np.outer(normal, normal @ directions)

    spread = np.random.default_rng(0).standard_normal((X.shape[0], 6))
    for _ in range(10):
        basis = np.linalg.qr(spread).Q
        # Twice, because a huge column along w leaves rounding that can outweigh all the others.
        directions = orthogonal(orthogonal(X.T @ basis - np.outer(mean, basis.sum(axis=0))))
        directions /= np.abs(directions).max() or 1.0
        spread = along(directions)
    direction = directions @ np.linalg.eigh(directions.T @ directions).eigenvectors[:, -1]
    direction /= np.linalg.norm(direction) or 1.0
    direction *= np.sign(direction[np.abs(direction).argmax()])
    return direction, along(direction)
