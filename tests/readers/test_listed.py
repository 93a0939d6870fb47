"""The rules for cells give the same values, and the same errors, on lists as on Polars."""

from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxmargin._readers.cells.codes import category_keys
from maxmargin._readers.cells.listed import Listed
from maxmargin._readers.cells.spelling import (
    Spelling,
    as_numbers,
    as_words,
    may_be_ambiguous,
    plain_number,
)
from maxmargin._readers.tables.listed_tables import table_of_values
from maxmargin._readers.tables.reading import table_of_frame, with_spelling_rules
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.columns.text import Words


def spliced(*choices):
    """Text with one of each list of choices, which are given with bars between them."""
    return st.tuples(*(st.sampled_from(one.split("|")) for one in choices)).map("".join)


AMOUNTS = spliced(
    "||||-|+|(|\u2212|$|US$ |€|EUR ",
    "0|7|12|007|950|1,234|1.234|1 234|1'234|12,34,567|1.234.567|\uff11\uff12|\u0663|",
    "|||.|.5|,5|.25|.125|,125|.0625|,00",
    "|||||||e3|E-2|e999|%| %|)|-|k|K| m|M| Mio|bn| kg| months| €|\n",
)
CLOCKS = spliced("||-|2 days |1 day, ", "0|6|12|23|31", ":05|:30|:61", "|:20|:20.5", "|||pm| AM")
DAYS = st.one_of(
    spliced("2024|0000|1900|24", "-|/|.", "1|02|12|13", "-|/|.", "1|05|29|31"),
    spliced("||Mon |tuesday, ", "1|02|12|25|31", "/|.|-", "1|02|12|25", "/|.|-", "24|69|70|1999"),
    spliced("1|2nd|29|31st", " |-||. ", "Feb|march|SEPT.|Août", " |-||, ", "24|70|2023|2024"),
    spliced("Jan|February|Dec.", " |-", "1st|02|30", ", | |-", "2024|1969"),
    spliced(
        "20240211|11022024|2024-02|202402|2/2024|Feb-24|2024-Q1|Q3 2024|2024|45333|59", "|.0|.5"
    ),
)
DATES = st.builds(
    str.__add__,
    DAYS,
    st.just("")
    | spliced("T| |, ", "0|9|12|24|25", ":30|:60", "|:15|:15.25", "|| pm|Z|+01:00|-0530"),
)
GAPS = st.sampled_from([None, "", " ", "NA", "n/a", "\\N", "none", "-", "-999", "-999.0", "inf"])
ODD = st.text(
    "aAßẞİ\u0131Σ\u03c3ς\u017fKk éÉe\u0301"
    "\u2019'\u2013-_+.,01\uff11½²\u0663$€日本カタ😀\t\n\x1c\xa0\u200d",
    max_size=6,
)

MARKS = st.sampled_from([("", ""), (".", ""), (",", ""), (".", ","), (",", "."), ("", ",")])
NUMBER_SPELLINGS = st.builds(
    lambda marks, **rest: Spelling("number", *marks, **rest),
    MARKS,
    unit=st.sampled_from(["", "", "kg", "seconds"]),
    scaled=st.booleans(),
)
DATE_SPELLINGS = st.builds(Spelling, st.just("date"), day_first=..., serial=..., points=...)
OPTIONS = st.builds(
    TableOptions,
    missing=st.sampled_from([(), ("-999",), ("ß", "[$]")]),
    rules=st.sampled_from([1, 2, 2]),
)


def both(cells):
    listed = table_of_values({"x": cells}, "the frame")
    frame = pl.DataFrame({"x": cells}, {"x": pl.String})
    return with_spelling_rules(listed, TableOptions()), table_of_frame(frame)


def outcome(table, spelling, options):
    try:
        return repr(as_numbers(table, "x", spelling, options).tolist())
    except ValueError as error:
        return str(error)


@settings(max_examples=150)
@pytest.mark.parametrize(
    ("values", "spellings"),
    [(AMOUNTS, NUMBER_SPELLINGS), (CLOCKS, NUMBER_SPELLINGS), (DATES, DATE_SPELLINGS)],
    ids=["amounts", "clocks", "dates"],
)
@given(data=st.data(), options=OPTIONS)
def test_numbers_and_dates(values, spellings, data, options):
    cells = data.draw(st.lists(st.one_of(values, values, values, GAPS), min_size=1, max_size=3))
    (listed, polars), spelling = both(cells), data.draw(spellings)
    assert listed.options == polars.options
    assert outcome(listed, spelling, options) == outcome(polars, spelling, options)


@settings(max_examples=150)
@given(st.lists(ODD | AMOUNTS | GAPS, min_size=1, max_size=4), OPTIONS)
def test_levels_and_words(cells, options):
    listed, polars = (as_words(table, "x", options) for table in both(cells))
    assert listed.to_list() == polars.to_list()
    known = ["007", "7.0", "12"]
    assert category_keys(listed, known).to_list() == category_keys(polars, known).to_list()
    own, expected = Words.of(listed), Words.of(polars)
    assert own.words.to_list() == expected.words.to_list()
    assert own.ends.tolist() == expected.ends.tolist()


@settings(max_examples=400)
@given(AMOUNTS | DATES | st.floats().map(str), NUMBER_SPELLINGS | DATE_SPELLINGS)
def test_the_shortcuts_hold_under_every_convention(cell, spelling):
    table = table_of_values({"x": [cell]}, "the frame")
    conventions = [TableOptions(decimal_comma=one, day_first=one) for one in (None, True, False)]
    read = {outcome(replace(table, options=one), spelling, TableOptions()) for one in conventions}
    assert may_be_ambiguous(cell) or len(read) == 1
    if spelling.kind == "number" and plain_number(cell) is not None:
        assert read == {repr([plain_number(cell)])}


def test_null_is_unknown_in_logic():
    left, right = [True, False, None] * 3, [True] * 3 + [False] * 3 + [None] * 3
    assert (Listed(left) & Listed(right)).to_list() == (
        pl.Series(left) & pl.Series(right)
    ).to_list()
