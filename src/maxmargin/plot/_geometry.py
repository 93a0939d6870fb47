"""Lines and bands of a score p.w + b within a convex polygon. Nothing here divides by a weight."""

import numpy as np

from maxmargin._types import Floats, Mask


def corners(box: Floats) -> Floats:
    """The polygon of a box, whose rows are its least and greatest coordinates."""
    (left, bottom), (right, top) = box
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def above(polygon: Floats, w: Floats, b: float) -> Floats:
    """The part of the polygon where the score is at least 0."""
    scores = polygon @ w + b
    return _outline(polygon, scores, kept=scores >= 0.0)


def band(polygon: Floats, w: Floats, b: float, low: float, high: float) -> Floats:
    """The part of the polygon where the score is from `low` to `high`."""
    return above(above(polygon, w, b - low), -w, high - b)


def level(polygon: Floats, w: Floats, b: float, score: float) -> Floats:
    """The two ends of the line of this score, or no points if it misses the polygon."""
    scores = polygon @ w + (b - score)
    ends = _outline(polygon, scores, kept=scores == 0.0)
    return ends if len(ends) == 2 else ends[:0]


def _outline(polygon: Floats, scores: Floats, kept: Mask) -> Floats:
    """The kept corners and the points where an edge changes sign, in order (Sutherland-Hodgman)."""
    points = []
    for i, (start, score) in enumerate(zip(polygon, scores, strict=True)):
        j = (i + 1) % len(polygon)
        if kept[i]:
            points.append(start)
        if min(score, scores[j]) < 0.0 < max(score, scores[j]):
            points.append(start + (polygon[j] - start) * (score / (score - scores[j])))
    return np.array(points).reshape(-1, 2)
