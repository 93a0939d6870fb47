"""What an optimiser minimises: a Cost, or any function of w with derivatives from autograd."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from maxmargin._types import Floats
from maxmargin.textbook._cost import Cost

Function = Callable[[Any], Any]


class Objective:
    """A cost of flat weights. The function itself gets them in the shape that its author chose."""

    def __init__(self, cost: Function, shape: tuple[int, ...]) -> None:
        if not callable(cost):
            raise ValueError(
                f"cost must be a Cost or a function of w, not a {type(cost).__name__}. "
                "Pass the function itself, without calling it."
            )
        self._cost = cost
        self._shape = shape

    def value(self, w: Floats) -> float:
        """The cost, which is infinite for weights that have overflowed."""
        if not np.isfinite(w).all():
            return np.inf
        returned = self._cost(self._shaped(w))
        value = np.asarray(returned)
        if value.size != 1:
            raise ValueError(
                f"The cost must return one number, but returned shape {value.shape}. "
                "Sum or average it over the points."
            )
        if value.dtype.kind not in "biuf":
            raise ValueError(f"The cost must return a real number, but returned {returned!r}.")
        return float(value.item())

    def gradient(self, w: Floats) -> Floats:
        if isinstance(self._cost, Cost):
            return self._cost.gradient(w)
        with _tracing() as autograd:
            value, gradient = autograd.value_and_grad(self._as_float)(self._shaped(w))
            # Traced numbers that plain NumPy buried in an array would be taken for constants.
            if np.asarray(value).dtype == object:
                raise TypeError("w went through a function that autograd cannot follow")
            return np.asarray(gradient, dtype=np.float64).ravel()

    def hessian(self, w: Floats) -> Floats:
        if isinstance(self._cost, Cost):
            return self._cost.hessian(w)
        with _tracing() as autograd:
            hessian = autograd.hessian(self._as_float)(self._shaped(w))
            return np.asarray(hessian, dtype=np.float64).reshape(w.size, w.size)

    def _shaped(self, w: Floats) -> Floats:
        # A copy, since a function that writes to w would rewrite the history.
        return w.reshape(self._shape).copy()

    def _as_float(self, w: Any) -> Any:
        # Python's max(0, ...) can return an integer, which autograd refuses.
        return 1.0 * self._cost(w)


@contextmanager
def _tracing() -> Iterator[Any]:
    """Yields autograd. The function has already run on plain numbers, so errors are in tracing."""
    autograd = _autograd()
    try:
        with warnings.catch_warnings():
            # A flat or straight piece of a cost is normal, and its derivative is truly zero.
            warnings.filterwarnings("ignore", "Output seems independent of input")
            yield autograd
    except (TypeError, ValueError, AttributeError, NotImplementedError) as error:
        raise ValueError(
            "autograd could not differentiate the cost. Write it with "
            "`import autograd.numpy as np` in place of numpy, math or a Cost, and do not "
            f"assign into arrays or call float(). The error was: {error}"
        ) from error


def _autograd() -> Any:
    try:
        import autograd
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "Differentiating your own function needs the autograd package: "
            "pip install 'maxmargin[autograd]'. A textbook.Cost works without it.",
            name="autograd",
        ) from error
    return autograd
