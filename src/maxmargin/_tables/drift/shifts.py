"""Judging the later rows' shares of the bins against the training rows'."""

from typing import NamedTuple

import numpy as np

from maxmargin._tables.columns.scales import Scale
from maxmargin._tables.drift.watch import Tallies
from maxmargin._tables.population.bins import labels_of, single_valued
from maxmargin._tables.population.noise import Shares, Size, chance_of_shift, stability_terms
from maxmargin._types import Floats

LARGE = 0.2  # a population stability index
# From the least alarming to the most. An unclear index is large, but noise could have made it.
STATUSES = STABLE, UNCLEAR, MOVED_ON, SHIFTED = "stable", "unclear", "moved on", "shifted"


class Bin(NamedTuple):
    label: str
    training: float  # the share of the rows
    later: float


class Shift(NamedTuple):
    """On one scale."""

    psi: float
    status: str
    scale: Scale
    cuts: Floats
    then: Shares
    now: Shares

    @classmethod
    def of(cls, tallies: Tallies, scales: list[Scale], size: Size, level: float) -> "Shift":
        """On the scale that shows most. A chance below `level` is more than noise."""
        shifts = []
        for scale, sums, histogram in zip(scales, tallies.sums, tallies.histograms, strict=True):
            now = Shares(sums / sums.sum(), histogram.design.units(size))
            then = histogram.nearest_to(now)
            psi, status = float(stability_terms(then, now).sum()), STABLE
            if psi >= LARGE:
                chance = max(chance_of_shift(one, now) for one in histogram.allowed(now))
                status = SHIFTED if chance < level else UNCLEAR
            shifts.append(cls(psi, status, scale, histogram.cuts, then, now))
        return max(shifts, key=cls.rank)

    def rank(self) -> tuple[int, float]:
        return STATUSES.index(self.status), self.psi

    @property
    def grown(self) -> int:
        """The place of the bin whose growth adds most to the index."""
        has_grown = self.now.shares > self.then.shares
        return int(np.where(has_grown, stability_terms(self.then, self.now), -1.0).argmax())

    @property
    def rest_has_grown(self) -> bool:
        return self.grown == len(self.cuts) + 1

    def bins(self) -> list[Bin]:
        shares = self.then.shares.tolist(), self.now.shares.tolist()
        return list(map(Bin, labels_of(self.scale, self.cuts), *shares))

    def starkest(self) -> Bin:
        """The bin that tells most or, of quantities, the side of a cut that has grown by more."""
        told = [self.bins()[self.grown]]
        if self.scale.levels is None and not self.rest_has_grown:
            for k in np.flatnonzero(~single_valued(self.cuts)[1:]).tolist():
                sides = (
                    np.add.reduceat(one.shares[:-1], [0, k + 1]) for one in (self.then, self.now)
                )
                told += map(Bin, labels_of(self.scale, self.cuts[[k]]), *sides)
        return max(told, key=lambda one: one.later - one.training)

    def filled_bins(self) -> list[Bin]:
        return [one for one in self.bins() if one.training or one.later]
