"""Levels and labels: which spellings are one, and which digits are codes and not numbers."""

from collections.abc import Collection

import polars as pl

# Only a column with such a cell can be one for `why_codes`.
PADDED_OR_LONG, VERSION_LIKE = r"^0\d|^\d{16,}$", r"^\d+\.[12]0$"

TYPESET = dict(zip("\u2018\u2019\u201c\u201d\u2013\u2212", "''\"\"--", strict=True))
_POINT_ZERO = r"^(-?\d+)\.0*$"
_WITH_IDLE_ZEROS = r"^(?:\+|(-))?0*([^\D0]\d*|0)(?:(\.\d*[1-9])0*|\.0*)?$"
_LEAST_PADDED = 0.05  # among cells of several widths, a smaller share is taken for slips


def category_keys(words: pl.Series, known: Collection[str] | None = None) -> pl.Series:
    """A key that is the same for words that differ in case or spacing, and for 1, +1 and 1.0.

    Codes such as 0117 and 117 keep their zeros if the words hold both. A later table gives the
    training table's keys as `known`, and then those decide.
    """
    distinct = words.drop_nulls().unique()
    if distinct.is_empty():
        return words
    written = distinct.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
    written = written.str.replace_many(TYPESET)
    # As text, since a float would merge long IDs. 1,234 keeps its comma, which may mark thousands.
    written = written.str.replace(r"^([-+]?\d+),(\d\d?|\d{4,})$", "${1}.${2}")
    keys = written.str.replace(_WITH_IDLE_ZEROS, "${1}${2}${3}")
    if not keys.equals(written):
        written = written.str.replace(r"^\+(\d+(?:\.\d*)?)$", "${1}")
        if known is None:
            keys = _kept_apart(written, keys)
        elif known:
            whole = written.str.replace(_POINT_ZERO, "${1}")
            for form in whole, written:
                keys = form.zip_with(form.is_in(known), keys)
    return words.replace_strict(distinct, keys, default=None)


def _kept_apart(written: pl.Series, keys: pl.Series) -> pl.Series:
    """Among whole numbers, 1.0 is how a program wrote 1. Beside 250.1, 250.0 is a code."""
    # 250.00 beside 250 is a display format, but beside 250.0 it is another code.
    endings = written.str.extract(r"^-?\d+\.(0+)$").drop_nulls().n_unique()
    if endings == 1 and not keys.str.contains(r"^-?\d+\.\d+$").any():
        written = written.str.replace(_POINT_ZERO, "${1}")
    pairs = pl.DataFrame({"written": written, "key": keys})
    is_shared = pl.col("written").n_unique().over("key") > 1
    return pairs.select(pl.when(is_shared).then("written").otherwise("key")).to_series()


def twins(words: pl.Series) -> list[str]:
    """Two spellings of one number that `category_keys` keeps apart, if there are any."""
    distinct = words.drop_nulls().unique().sort()
    forms = {"code": category_keys(distinct), "number": category_keys(distinct, known=())}
    codes = pl.DataFrame({"word": distinct} | forms).unique("code", keep="first")
    shared = codes.filter(pl.col("number").is_duplicated()).sort("number", "word")
    return shared["word"].head(2).to_list()


def why_codes(words: pl.Series) -> str:
    """What shows that cells which could be numbers are codes, if anything does."""
    cells = words.filter(words.str.contains(r"\d"))
    if cells.is_empty() or not cells.str.contains(r"^[A-Z]?\d+(?:\.\d+)?[A-Z]?$").all():
        return ""
    places = cells.str.extract(r"\.(\d+)").str.len_bytes().fill_null(0)
    padded = cells.str.contains(r"^0\d").sum()
    # Amounts in a fixed width are padded too, but all have the same number of decimals.
    is_amount = places.n_unique() == 1 and cells.str.contains(r"\.\d*[1-9]").any()
    is_habit = padded > max(1, _LEAST_PADDED * len(cells)) or cells.str.len_bytes().n_unique() == 1
    if padded and is_habit and not is_amount:
        return "zeros in front"
    if cells.str.contains(r"^\d{16,}$").any() and cells.str.contains(r"^\d+$").all():
        count = cells.n_unique()
        if 2 * count <= len(cells) or cells.cast(pl.Float64, strict=False).n_unique() < count:
            return "length"
    if cells.str.contains(r"^\d+\.[12]?\d$").all() and twins(cells):
        return "likeness to versions"
    return ""
