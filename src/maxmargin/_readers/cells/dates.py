"""Dates and times as people write them, as days since 1970."""

import re

import polars as pl

from maxmargin._readers.cells.listed import groups_of

_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = f"(?:{_NAMES})"
_MONTH_NUMBERS = {name: str(number) for number, name in enumerate(_NAMES.split("|"), start=1)}
_YEAR = r"(?:\d{4}|\d\d)"
# Two numbers of which either could be the day. 1.2.10 is a version.
_UNORDERED = rf"\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_UNORDERED}"
    rf"|{_DAY}\.?[- /]?{_MONTH}[a-z]*\.?,?[- /]?{_YEAR}|{_MONTH}[a-z]*\.?[- ]{_DAY},?[- ]\d{{4}}"
)
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
)
_MOMENT = rf"(?i)^(?:{_WEEKDAY})?(?P<date>{_DATE})(?:(?:t|,? +){_TIME})?$"
_MOMENT_PATTERN = re.compile(_MOMENT)
_IN_THREE_PARTS = {
    r"(\d)(?:st|nd|rd|th)": "${1}",
    f"({_MONTH})[a-z]*": "-${1}-",
    r"[-/., ]+": "-",
    r"^-|-$": "",
}
_MONTH_FIRST = {r"^(\d\d?)-(\d\d?)-": "${2}-${1}-"}
_YEAR_FIRST = {
    r"^([a-z]+)-(\d+)-": "${2}-${1}-",
    r"^(\d\d?)-(\w+)-([0-6]\d)$": "20${3}-${2}-${1}",
    r"^(\d\d?)-(\w+)-(\d\d)$": "19${3}-${2}-${1}",
    r"^(\d\d?)-(\w+)-(\d{4})$": "${3}-${2}-${1}",
}


def looks_like_date(cell: str) -> bool:
    return _MOMENT_PATTERN.match(cell) is not None


def are_dates(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_MOMENT)


def are_ambiguous(cells: pl.Series) -> pl.Series:
    """Which dates change with the order of day and month."""
    first, second = _leading_numbers(cells)
    return ((first <= 12) & (second <= 12) & (first != second)).fill_null(False)


def shows_day_first(cells: pl.Series, by_points: bool = True) -> bool | None:
    """The order that most cells prove. No country writes the month first with points."""
    dates = cells.filter(are_dates(cells))
    first, second = _leading_numbers(dates)
    day_first = ((first > 12) & (second <= 12)).sum()
    month_first = ((second > 12) & (first <= 12)).sum()
    if day_first != month_first:
        return day_first > month_first
    return True if by_points and have_points(dates) else None


def have_points(dates: pl.Series) -> bool:
    return dates.str.contains(r"^\d\d?\.\d").any()


def _leading_numbers(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    first, second = groups_of(cells, rf"(?i)^(?:{_WEEKDAY})?(\d\d?)[-/.](\d\d?)[-/.]")
    return first.cast(pl.Float64, strict=False), second.cast(pl.Float64, strict=False)


def parse(cells: pl.Series, day_first: bool) -> pl.Series:
    """Days since 1970, or null. A time with an offset is moved to UTC."""
    date, *clock, half, sign, zone_hours, zone_minutes = groups_of(
        cells.str.to_lowercase(), _MOMENT
    )
    hour, minute, second, zone_hours, zone_minutes = (
        part.cast(pl.Float64, strict=False).fill_null(0)
        for part in (*clock, zone_hours, zone_minutes)
    )
    hour = (hour % 12 + 12 * (half == "pm").cast(pl.Float64)).fill_null(hour)
    zone = 60 * zone_hours + zone_minutes
    zone = zone.zip_with(sign.fill_null("+") == "+", -zone)
    seconds = 60 * (60 * hour + minute - zone) + second
    # One division of whole seconds, so that an instant is the same number in every time zone.
    day = 0 * seconds + 86_400  # Polars would multiply by a constant's reciprocal, which rounds
    moment = (day * _days(date, day_first) + seconds) / day
    return moment.set(~((hour <= 24) & (minute < 60) & (second < 61)), None)


def _days(dates: pl.Series, day_first: bool) -> pl.Series:
    iso = distinct = dates.drop_nulls().unique()
    for old, new in (_IN_THREE_PARTS | ({} if day_first else _MONTH_FIRST) | _YEAR_FIRST).items():
        iso = iso.str.replace_all(old, new)
    days = iso.str.replace_many(_MONTH_NUMBERS).str.to_date("%Y-%m-%d", strict=False)
    return dates.replace_strict(distinct, days.cast(pl.Float64), default=None).cast(pl.Float64)
