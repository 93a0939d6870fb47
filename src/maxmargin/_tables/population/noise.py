"""How far two samples' shares differ, and how far those of one population would by chance.

Each sample counts as so many independent *units*: fewer than its rows where their weights are
uneven, or where they come in groups that are alike.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betainc, chdtrc, rel_entr

from maxmargin._types import Floats, Indices

_LEAST_SHARE = 1e-4  # that stands in for an empty bin's
_NEARLY = 0.9  # groups for each row. With more it matters little how alike a group's rows are.


class Size(NamedTuple):
    """Kish's effective numbers: the squared sum of the weights, over the sum of their squares."""

    rows: float
    groups: float

    @classmethod
    def of(cls, weights: Floats, groups: Indices) -> "Size":
        shares = weights / weights.sum()
        return cls(
            *(1.0 / float(np.square(one).sum()) for one in (shares, np.bincount(groups, shares)))
        )

    def is_nearly(self, rows: int) -> bool:
        """Whether so many rows are all but even and independent."""
        return self.groups >= _NEARLY * rows


class Design(NamedTuple):
    """What a sample's size is worth on one scale."""

    excess: float = 1.0  # the shares' variance over that which the weights alone would give
    likeness: float = 1.0  # of a group's rows: 0 if they are independent, and 1 if they are copies

    @classmethod
    def of(
        cls, places: Indices, rows: Indices, masses: Floats, groups: Indices, size: Size
    ) -> "Design":
        """Each of `masses` has its row in `rows`, and its bin in `places`."""
        excess = max(1.0, _variance(rows, places, masses) * size.rows)
        if not 2.0 <= size.groups < _NEARLY * size.rows:
            return cls(excess)
        between = _variance(groups[rows], places, masses) * size.groups / (size.groups - 1.0)
        likeness = (between / excess - 1.0 / size.rows) / (1.0 / size.groups - 1.0 / size.rows)
        return cls(excess, float(np.clip(likeness, 0.0, 1.0)))

    def units(self, size: Size) -> float:
        variance = self.likeness / size.groups + (1.0 - self.likeness) / size.rows
        return 1.0 / (self.excess * variance)


def _variance(owners: Indices, places: Indices, masses: Floats) -> float:
    """Of the shares, in their noisiest direction, as a multiple of one row's (Rao and Scott)."""
    sums = sparse.csr_array((masses / masses.sum(), (owners, places)))
    shares, totals = sums.sum(axis=0), sums.sum(axis=1)
    crossed = np.outer(totals @ sums, shares)
    spread = (sums.T @ sums).toarray() - crossed - crossed.T
    spread += (totals @ totals) * np.outer(shares, shares)
    roots = np.sqrt(np.where(shares > 0.0, shares, 1.0))
    return float(np.linalg.eigvalsh(spread / np.outer(roots, roots))[-1])


class Shares(NamedTuple):
    """A sample's, in each bin."""

    shares: Floats
    units: float

    def filled(self, other: "Shares") -> Floats:
        """An empty bin gets half a unit, unless that is more than the other sample has there."""
        stand_in = np.minimum(max(0.5 / self.units, _LEAST_SHARE), other.shares)
        return np.where(self.shares > 0.0, self.shares, stand_in)


def stability_terms(then: Shares, now: Shares) -> Floats:
    """Each bin's part of the population stability index."""
    p, q = then.filled(now), now.filled(then)
    return rel_entr(p, q) + rel_entr(q, p)


def chance_of_shift(then: Shares, now: Shares) -> float:
    """That one population gives samples so unlike: the G-test of their homogeneity."""
    pooled = (then.units * then.shares + now.units * now.shares) / (then.units + now.units)
    statistic = 2.0 * sum(units * rel_entr(shares, pooled).sum() for shares, units in (then, now))
    return float(chdtrc(max(np.count_nonzero(pooled) - 1, 1), max(statistic, 0.0)))


def chance_of_rise(then: float, now: float, units_then: float, units_now: float) -> float:
    """That something rare has the share `now` or more, after it had the share `then`."""
    later = units_now / (units_then + units_now)
    return float(betainc(now * units_now, then * units_then + 1.0, later)) if now else 1.0
