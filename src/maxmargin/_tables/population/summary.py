"""What a model keeps of its training rows' distribution, and how that is stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from maxmargin._decision import Decision
from maxmargin._models.model_file.shapes import is_array, is_finite
from maxmargin._tables.columns.kind import Feature
from maxmargin._tables.columns.number import Number
from maxmargin._tables.columns.scales import Scale
from maxmargin._tables.population.noise import Design, Shares, stability_terms
from maxmargin._tables.population.scores import score_scales
from maxmargin._tables.population.tails import Tail
from maxmargin._types import Array, Floats

_MOST_CUTS = 250  # a bin's place is one byte
_MIXTURES = 21


class Histogram(NamedTuple):
    """A model knows its own rows too well: their levels, their words, and which side they are on.

    Where that shows, a second row of `shares` has the training rows as if they were new to it.
    A score then has a third, with those spread as widely as new rows' might be.
    """

    cuts: Floats
    shares: Floats  # (1 to 3, bins)
    units: float
    design: Design

    def nearest_to(self, later: Shares) -> Shares:
        """A later table may hold training rows, new ones, or any mixture."""
        return self._nearest_mixture(self.shares[:2], later)

    def allowed(self, later: Shares) -> list[Shares]:
        """The nearest shares to these that the training population might give."""
        ends = [self.shares[:2], *[self.shares[1:]] * (len(self.shares) > 2)]
        return [self._nearest_mixture(own, later) for own in ends]

    def _nearest_mixture(self, ends: Floats, later: Shares) -> Shares:
        if len(ends) == 1:
            return Shares(ends[0], self.units)
        mixtures = Shares(np.linspace(ends[1], ends[0], _MIXTURES), self.units)
        best = stability_terms(mixtures, later).sum(axis=1).argmin()
        return Shares(mixtures.shares[best], self.units)

    def fits(self, scale: Scale) -> bool:
        cuts = self.cuts.tolist()
        return (
            len(cuts) <= _MOST_CUTS
            and cuts == sorted(set(cuts))
            and (
                scale.levels is None
                or all(one in range(len(scale.levels) - 1) for one in map(round, cuts))
            )
            and all(abs(sum(own) - 1.0) < 1e-6 and min(own) >= 0.0 for own in self.shares.tolist())
            and self.units > 0.0
            and 0.0 <= self.design.likeness <= 1.0 <= self.design.excess
        )


@dataclass(frozen=True)
class Summary:
    columns: dict[str, list[Histogram]]  # one for each of a feature's scales
    score: list[Histogram]  # likewise
    tails: dict[str, list[Tail]]  # each number's low one and high one
    rates: Floats  # each class's mean probability
    rows_a_group: float  # to assume of a table that does not name its groups
    weights_are_counts: bool  # of separate cases. Any other weight belongs to one case.

    def state(self) -> dict[str, Any]:
        """In a few arrays, however many the columns."""
        histograms = [one for own in (*self.columns.values(), self.score) for one in own]
        return {
            "sizes": np.array([one.shares.shape for one in histograms], np.int16),
            "cuts": np.concatenate([one.cuts for one in histograms]),
            "shares": np.concatenate([one.shares.ravel() for one in histograms]),
            "noise": np.array([[one.units, *one.design] for one in histograms]),
            "tails": np.reshape(list(self.tails.values()), (-1, 2, len(Tail._fields))),
            "rates": self.rates,
            "rows_a_group": self.rows_a_group,
            "weights_are_counts": self.weights_are_counts,
        }

    @classmethod
    def restored(
        cls, state: dict[str, Any], features: list[Feature], decision: Decision, classes: Array
    ) -> "Summary":
        """The summary, if it fits these columns and this score."""
        numbers = [one.name for one in features if isinstance(one, Number)]
        if not _is_sound(state, len(numbers), len(classes)):
            raise ValueError("the model does not fit its summary")
        stored, of_score = _histograms(state), score_scales(decision, classes)
        columns = {one.name: list(islice(stored, len(one.scales))) for one in features}
        score, scales = list(stored), [*(one.scales for one in features), of_score]
        if not all(map(_fit, [*columns.values(), score], scales)):
            raise ValueError("the model does not fit its summary")
        tails = ([Tail(*one) for one in own] for own in state["tails"].tolist())
        others = state["rates"], state["rows_a_group"], state["weights_are_counts"]
        return cls(columns, score, dict(zip(numbers, tails, strict=True)), *others)


def _is_sound(state: dict[str, Any], numbers: int, classes: int) -> bool:
    sizes, tails = state["sizes"], state["tails"]
    return (
        is_array(sizes, "i", len(sizes), 2)
        and bool((sizes >= [1, 2]).all() and (sizes[:, 0] <= 3).all())
        and is_finite(state["cuts"], (sizes[:, 1] - 2).sum())
        and is_finite(state["shares"], sizes.prod(axis=1).sum())
        and is_finite(state["noise"], len(sizes), 1 + len(Design._fields))
        and is_finite(tails, numbers, 2, len(Tail._fields))
        and bool((tails[..., 1:] > 0.0).all())
        and is_finite(state["rates"], classes)
        and 1.0 <= state["rows_a_group"] < np.inf
        and isinstance(state["weights_are_counts"], bool)
    )


def _histograms(state: dict[str, Any]) -> Iterator[Histogram]:
    sizes = state["sizes"].astype(np.intp)
    cuts = np.split(state["cuts"], (sizes[:, 1] - 2).cumsum()[:-1])
    shares = np.split(state["shares"], sizes.prod(axis=1).cumsum()[:-1])
    for own, parts, (units, *design) in zip(cuts, shares, state["noise"].tolist(), strict=True):
        yield Histogram(own, parts.reshape(-1, len(own) + 2), units, Design(*design))


def _fit(histograms: list[Histogram], scales: list[Scale]) -> bool:
    return len(histograms) == len(scales) and all(map(Histogram.fits, histograms, scales))
