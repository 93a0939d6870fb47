"""How often a number's own population would give a value far beyond its training range."""

from typing import NamedTuple

import numpy as np

from maxmargin._types import Floats

_TAIL_UNITS = 50
_FIRST_GUESS = 2.0, 1.0  # as if two units had shown a tail that falls as the square


class Tail(NamedTuple):
    """A power law for the distances from a centre, by Hill's estimate. Few tails are longer."""

    centre: float
    units: float
    logs: float  # the sum of those of the units' distances, each over the distance where it starts

    @classmethod
    def both_of(cls, values: Floats, units: Floats) -> list["Tail"]:
        """The low one and the high one, from distinct values in order."""
        centre = float(values[(n - 1) // 2] + values[n // 2]) / 2.0 if (n := len(values)) else 0.0
        low, high = values < centre, values > centre
        return [
            cls._of(centre, centre - values[low], units[low]),
            cls._of(centre, values[high][::-1] - centre, units[high][::-1]),
        ]

    @classmethod
    def _of(cls, centre: float, distances: Floats, units: Floats) -> "Tail":
        """The distances fall."""
        if not len(distances):
            return cls(centre, *_FIRST_GUESS)
        totals = units.cumsum()
        count = int(totals.searchsorted(min(_TAIL_UNITS, totals[-1] / 2.0))) + 1
        start = distances[count - 1 : count + 1].sum() / 2.0  # halfway to the next, or the centre
        mean = units[:count] @ np.log(distances[:count]) / totals[count - 1] - np.log(start)
        seen = min(float(totals[count - 1]), _TAIL_UNITS)
        return cls(centre, _FIRST_GUESS[0] + seen, _FIRST_GUESS[1] + seen * float(mean))

    def chance(self, end: float, value: float) -> float:
        """That a value past the range's end gets this far, allowing for the law's own error."""
        if end == self.centre:
            return 1.0
        further = np.log(abs(value - self.centre)) - np.log(abs(end - self.centre))
        return float((1.0 + max(further, 0.0) / self.logs) ** -self.units)
