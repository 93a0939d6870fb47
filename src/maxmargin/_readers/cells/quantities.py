"""Numbers with more to them: $950K, 1,2 Mio and 1:30:00, and those that cannot be read."""

import polars as pl

from maxmargin._readers.cells import numerals
from maxmargin._readers.cells.listed import groups_of
from maxmargin._wording import listed, quoted

_POWERS = {
    word: f"e{power}"
    for power, words in {
        3: "k thousand tsd",
        5: "lakh lakhs",
        6: "m mm mn mln mio million millions millionen",
        7: "crore crores",
        9: "b bn bln mrd billion billions milliarde milliarden",
        12: "t tn trn trillion trillions",
    }.items()
    for word in words.split()
}
_WORD = f"(?i:{'|'.join(_POWERS)})"
_SCALED = rf"^(?P<digits>[-+.,\d '\x{{2019}}]*\d) ?(?P<word>{_WORD})\.?$"
# Also metres, millimetres, bytes and tonnes.
_ALSO_UNITS = frozenset({"m", "mm", "MM", "Mm", "b", "B", "t", "T"})

_CLOCK = r"(?i)^(-)?(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?$"

_NUMBER = r"[-+\x{2212}]?\d[\d.,]*(?: \d{3})*"
_MEASURE = rf"^[<>~≤≥(]?=? ?\p{{Sc}}? ?{_NUMBER}(?: ?[-\x{{2013}}] ?\p{{Sc}}?{_NUMBER})? ?"
_UNIT = r"""[\p{L}\p{Sc}°%'"/][\p{L}\p{Sc}°²³/.]*"""
_QUANTITY = rf"{_MEASURE}(?:({_UNIT})(?: ?{_NUMBER} ?(?:{_UNIT})?)?)?\+?\)?$"
_MOST_UNITS = 12


def split_scale(bare: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each bare cell without its K or Mio, and the exponent that stands for it, such as `e3`."""
    digits, words = groups_of(bare, _SCALED)
    exponents = words.str.to_lowercase().replace(_POWERS).fill_null("")
    return digits.fill_null(bare), exponents


def shows_scale(cells: pl.Series) -> bool:
    """Whether letters after the numbers multiply them. In `5 m` and `300 K` they are a unit."""
    bare = numerals.bare(cells, unit_after_scale(cells))
    words = set(bare.str.extract(_SCALED, 2).drop_nulls().unique().to_list())
    if not words or numerals.currencies(cells):
        return bool(words)
    if words in ({"K"}, {"M"}) and cells.str.contains(r"\d\s[KM]$").all():
        return False
    return not words <= _ALSO_UNITS


def unit_after_scale(cells: pl.Series) -> str:
    """As in `1.2M views`."""
    unit = numerals.shared_unit(cells.str.replace(rf"(\d) ?{_WORD}\.? ", "${1} "))
    return "" if unit.lower() in _POWERS else unit


def are_clock_times(cells: pl.Series) -> bool:
    """Whether all are times of day or durations. 59:30 beside 1:02:10 would be misread as hours."""
    if not cells.count() or not cells.str.contains(_CLOCK).all():
        return False
    return cells.drop_nulls().str.count_matches(":").n_unique() == 1


def seconds(cells: pl.Series) -> pl.Series:
    sign, *parts, half = groups_of(cells, _CLOCK)
    days, hours, minutes, rest = (part.cast(pl.Float64, strict=False) for part in parts)
    is_pm = half.str.to_lowercase() == "pm"
    hours = (hours % 12 + 12 * is_pm.cast(pl.Float64)).fill_null(hours)
    total = 60 * (60 * (24 * days.fill_null(0) + hours) + minutes) + rest.fill_null(0)
    return total.zip_with(sign.is_null(), -total)


def why_unreadable(distinct: pl.Series) -> str:
    """For words that are mostly quantities, what keeps them from being numbers."""
    is_clock = distinct.str.contains(_CLOCK)
    if 2 * is_clock.sum() > len(distinct):
        if are_clock_times(distinct):
            return ""
        return f"spells times in several ways, such as {quoted(distinct.sort()[0])}"
    cells = distinct.filter(distinct.str.contains(_QUANTITY)).sort()
    units = cells.str.extract(_QUANTITY).drop_nulls()
    names = units.unique().sort().to_list()
    if 2 * len(cells) <= len(distinct) or len(names) > _MOST_UNITS:
        return ""
    # Seats such as 12A, and phone numbers such as 555-0100.
    is_code = cells.str.contains(r"^\d[-\d]*[A-Z]?$")
    if is_code.all():
        return ""
    if len(names) > 1:
        return f"mixes the units {listed(names)}"
    odd = cells.filter(~numerals.fits(numerals.bare(cells, "".join(names)), "."))
    example = (odd if len(odd) else cells.filter(~is_code))[0]
    return f"has cells such as {quoted(example)}"
