"""Pointwise losses of the margin, and their terms in the dual.

A row with margin m and weight c adds `c * value(m)` to the primal. Its dual variable is
alpha = c * a, and adds `c * dual(a)` to the dual. We call a the row's *share*; at the optimum it
is minus the loss's slope, `share(m)`. docs/maths.md derives the table.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maxmargin._types import Floats, Indices

_TINY = np.finfo(np.float64).tiny


class Loss(ABC):
    """A convex, decreasing function of the margin."""

    @abstractmethod
    def value(self, margins: Floats) -> Floats:
        """Each row's loss."""

    @abstractmethod
    def share(self, margins: Floats) -> Floats:
        """Minus the first derivative."""

    @abstractmethod
    def curvature(self, shares: Floats) -> Floats:
        """The second derivative, at the margins that give these shares."""

    @abstractmethod
    def dual(self, shares: Floats) -> Floats:
        """The dual term, -conjugate(-a)."""

    def along(self, margins: Floats, change: Floats) -> Callable[[float], Floats]:
        """The shares at `margins + length * change`, as a function of the length."""
        return lambda length: self.share(length * change + margins)

    def steepest(self, least_margin: float) -> float:
        """A bound on the slope's size, from this margin up."""
        return 1.0

    def subset(self, rows: Indices) -> "Loss":
        """The loss of some of the rows."""
        return self


class MarginLoss(Loss):
    """A loss that is zero from margin 1 on. Its dual term is a - softness a^2 / 2."""

    max_share: float
    softness: float

    def dual(self, shares: Floats) -> Floats:
        return shares - (0.5 * self.softness) * shares * shares if self.softness else shares


class Hinge(MarginLoss):
    """max(0, 1 - m)."""

    max_share = 1.0
    softness = 0.0

    def value(self, margins: Floats) -> Floats:
        return np.maximum(1.0 - margins, 0.0)

    def share(self, margins: Floats) -> Floats:
        return (margins < 1.0).astype(np.float64)

    def curvature(self, shares: Floats) -> Floats:
        return np.zeros_like(shares)


class HardMargin(Hinge):
    """The hinge at C = inf: a constraint that every margin be at least 1."""

    max_share = np.inf

    def value(self, margins: Floats) -> Floats:
        return np.where(margins < 1.0, np.inf, 0.0)

    def steepest(self, least_margin: float) -> float:
        return np.inf if least_margin < 1.0 else 0.0


class SquaredHinge(MarginLoss):
    """max(0, 1 - m)^2."""

    max_share = np.inf
    softness = 0.5

    def value(self, margins: Floats) -> Floats:
        return np.square(np.maximum(1.0 - margins, 0.0))

    def share(self, margins: Floats) -> Floats:
        return 2.0 * np.maximum(1.0 - margins, 0.0)

    def curvature(self, shares: Floats) -> Floats:
        return np.multiply(shares > 0.0, 2.0)

    def steepest(self, least_margin: float) -> float:
        return 2.0 * max(1.0 - least_margin, 0.0)


@dataclass(frozen=True)
class Envelope(Loss):
    """A margin loss smoothed by the dual penalty (a - anchor)^2 / (2 sigma).

    This is the loss of one augmented-Lagrangian step. For the hinge with anchor 0 it is Huber's
    smoothing, quadratic for margins within 1 / sigma below 1.
    """

    loss: MarginLoss
    anchor: Floats
    sigma: float

    def value(self, margins: Floats) -> Floats:
        shares = self.share(margins)
        return self.dual(shares) - shares * margins

    def share(self, margins: Floats) -> Floats:
        return self._clipped(self._unclipped(margins))

    def along(self, margins: Floats, change: Floats) -> Callable[[float], Floats]:
        start, rate = self._unclipped(margins), -self._stiffness
        return lambda length: self._clipped((length * rate) * change + start)

    def curvature(self, shares: Floats) -> Floats:
        inside = (shares > 0.0) & (shares < self.loss.max_share)
        return np.multiply(inside, self._stiffness)

    def dual(self, shares: Floats) -> Floats:
        return self.loss.dual(shares) - np.square(shares - self.anchor) / (2.0 * self.sigma)

    @property
    def _stiffness(self) -> float:
        return self.sigma / (1.0 + self.sigma * self.loss.softness)

    def _unclipped(self, margins: Floats) -> Floats:
        shares = (1.0 - margins) * self.sigma + self.anchor
        return shares / (1.0 + self.sigma * self.loss.softness) if self.loss.softness else shares

    def _clipped(self, shares: Floats) -> Floats:
        return shares.clip(0.0, self.loss.max_share, out=shares)


class Logistic(Loss):
    """log(1 + exp(-m))."""

    def value(self, margins: Floats) -> Floats:
        # Several times faster than np.logaddexp, and as exact.
        tail = -np.abs(margins)
        return np.log1p(np.exp(tail, out=tail), out=tail) - np.minimum(margins, 0.0)

    def share(self, margins: Floats) -> Floats:
        odds = np.minimum(margins, 709.0)
        np.exp(odds, out=odds)
        odds += 1.0
        return np.reciprocal(odds, out=odds)

    def curvature(self, shares: Floats) -> Floats:
        return shares * (1.0 - shares)

    def dual(self, shares: Floats) -> Floats:
        return _entropy(shares) + _entropy_of_rest(shares)


class Softmax(Loss):
    """log(1 + sum_k exp(-m_k)), over a row's margins against each of the other classes.

    Arrays are (classes, rows). Entries for a row's own class have margin 0 and share 0: keeping
    the own class's probability implicit keeps the digits of a loss that is nearly zero.
    """

    def __init__(self, labels: Indices) -> None:
        self._own = labels, np.arange(len(labels))

    def subset(self, rows: Indices) -> "Softmax":
        return Softmax(self._own[0][rows])

    def value(self, margins: Floats) -> Floats:
        least, odds = self._odds(margins)
        return np.log1p(odds.sum(axis=0) + np.expm1(least)) - least

    def share(self, margins: Floats) -> Floats:
        least, odds = self._odds(margins)
        odds /= odds.sum(axis=0) + np.exp(least)
        return odds

    def curvature(self, shares: Floats) -> Floats:
        """The shares themselves: a row's Hessian is diag(a) - a a'."""
        return shares

    def dual(self, shares: Floats) -> Floats:
        return _entropy(shares).sum(axis=0) + _entropy_of_rest(shares.sum(axis=0))

    def _odds(self, margins: Floats) -> tuple[Floats, Floats]:
        least = margins.min(axis=0)
        odds = least - margins
        np.exp(odds, out=odds)
        odds[self._own] = 0.0
        return least, odds


class CrammerSinger(Loss):
    """max(0, 1 - m) for a row's least margin against another class. Arrays are as for `Softmax`.

    A row's shares are non-negative and sum to at most 1.
    """

    def __init__(self, labels: Indices) -> None:
        self._own = labels, np.arange(len(labels))

    def subset(self, rows: Indices) -> "CrammerSinger":
        return CrammerSinger(self._own[0][rows])

    def value(self, margins: Floats) -> Floats:
        return self._shortfalls(margins).max(axis=0)

    def share(self, margins: Floats) -> Floats:
        shares = np.zeros(margins.shape)
        shares[self._shortfalls(margins).argmax(axis=0), self._own[1]] = 1.0
        shares[self._own] = 0.0
        return shares

    def curvature(self, shares: Floats) -> Floats:
        return np.zeros_like(shares)

    def dual(self, shares: Floats) -> Floats:
        return shares.sum(axis=0)

    def _shortfalls(self, margins: Floats) -> Floats:
        shortfalls = 1.0 - margins
        shortfalls[self._own] = 0.0
        return shortfalls


def _entropy(p: Floats) -> Floats:
    return -p * np.log(np.maximum(p, _TINY))


def _entropy_of_rest(p: Floats) -> Floats:
    """-(1 - p) log(1 - p), exact for tiny p."""
    p = np.minimum(p, np.nextafter(1.0, 0.0))
    return (p - 1.0) * np.log1p(-p)
