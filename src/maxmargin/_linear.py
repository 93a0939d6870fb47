"""What a fitted linear model is, apart from how it was fitted. It needs NumPy and SciPy alone."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from maxmargin._decision import Decision, EachLabel, Link
from maxmargin._limits import MAX_ONE_VS_ONE_CLASSES
from maxmargin._types import Array, ArrayLike, Floats

_BLOCK_CELLS = 2**22


class LinearModel:
    classes_: Array
    coef_: Floats
    intercept_: Floats
    _scheme = "ovr"  # the `multi_class` that was fitted, or "multilabel"
    _calibration: Floats | None = None  # as in `Decision`
    _is_logistic = False

    @property
    def _multilabel(self) -> bool:
        return self._scheme == "multilabel"

    @property
    def _by_votes(self) -> bool:
        return self._scheme == "ovo" and len(self.classes_) > 2

    @property
    def _link(self) -> Link | None:
        if self._is_logistic:
            return "sigmoid" if self._scheme == "ovr" else "softmax"
        return None if self._calibration is None else "softmax"

    @property
    def _decision(self) -> Decision:
        if self._multilabel:
            return EachLabel(self._calibration, len(self.coef_), False, None, link=self._link)
        # Weights that were set by hand give scores without `classes_`.
        n_classes = len(self.classes_) if self._by_votes else max(len(self.coef_), 2)
        order = getattr(self, "_tie_order", None)
        positive = 1 if n_classes == 2 else None
        return Decision(
            self._calibration, n_classes, self._by_votes, positive, 0.0, self._link, order
        )


def contests_of(n_classes: int, scheme: str) -> list[tuple[int, int | None]]:
    """The class that positive scores favour, and its rival, or None for all the others."""
    if n_classes == 2 and scheme != "multilabel":
        return [(1, 0)]
    if scheme != "ovo":
        return [(k, None) for k in range(n_classes)]
    if n_classes > MAX_ONE_VS_ONE_CLASSES:
        raise ValueError(
            f"multi_class='ovo' takes at most {MAX_ONE_VS_ONE_CLASSES} classes, and y has "
            f"{n_classes:,}. Use 'ovr'."
        )
    return list(combinations(range(n_classes), 2))


def scores_in_blocks(model: Any, X: ArrayLike) -> Iterator[tuple[slice, Floats]]:
    """A score for every row and label at once could outweigh X many times."""
    height = max(1, _BLOCK_CELLS // len(model.coef_))
    for start in range(0, X.shape[0], height):
        rows = slice(start, start + height)
        yield rows, model.decision_function(X[rows])
