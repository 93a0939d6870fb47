"""Each database's limits, and what SQLGlot cannot translate because the databases differ in kind.

In a template, {0} and {1} stand for expressions. None has a backslash or a percent sign, whose
meanings depend on the server's settings and on the driver.
"""

from dataclasses import dataclass

from maxmargin._messages import Message, Setting
from maxmargin._wording import listed, quoted

# The databases take more than this, and differ in what they make of it: DuckDB passes over PM.
_DATE = "[0-9][0-9][0-9][0-9]-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])"
_TIME = "[0-2]?[0-9]:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_ISO = f"'^{_DATE}([ T]{_TIME}(Z|[-+][0-9][0-9](:?[0-9][0-9])*)?)?$'"
_HAS_ZONE = "':[0-9.]+[-+Z]'"


@dataclass(frozen=True)
class Dialect:
    name: str  # SQLGlot's
    title: str
    is_number: str  # whether a cell of any type is a finite number
    number: str  # that number as a double. A 32-bit float counts as its printed digits.
    is_text: str  # whether the cell is stored as text
    truth: str  # 'true' or 'false' if the cell is stored as a boolean, and never otherwise
    is_moment: str  # whether text in capitals is meant as an ISO date, with or without a time
    seconds: str  # from 1970 to that moment, in UTC unless it has an offset
    failure: str  # in place of a number, an error with this message
    moment: str = "{0}"  # ISO text in the form that `is_moment` and `seconds` need
    double: str = "{0}"  # a literal, which has an exponent
    greatest: str = "GREATEST"  # SQLGlot's translation guards against NULL at quadratic length
    fence: str = ""  # keeps the planner from copying a step's expressions into each of their uses
    most_columns: int = 2000  # SQLite's limit, which holds for all since it checks them all
    most_characters: int | None = None
    advice_if_long: str = ""
    most_table_parts: int = 3
    name_bytes: int | None = None  # the rest of a name is cut off
    folds_case: bool = True  # of quoted names
    has_nul: bool = True  # in text
    signs_in_names: str = ""  # if any, all that names may hold besides letters, digits and dashes


SQLITE = Dialect(
    "sqlite",
    "SQLite",
    # The comparison turns text into a number only if all of it is one. The cast takes any text.
    is_number="{0} = CAST({0} AS NUMERIC) AND ABS(CAST({0} AS REAL)) < 1e308",
    number="CAST({0} AS REAL)",
    is_text="TYPEOF({0}) = 'text'",
    truth="CASE WHEN TYPEOF({0}) <> 'text' THEN CASE {0} WHEN 1 THEN 'true' WHEN 0 THEN 'false' "
    "END END",
    # Its own functions take 30 February, and an offset only as +01:00.
    is_moment="DATE(SUBSTR({0}, 1, 10), '+0 days') = SUBSTR({0}, 1, 10) "
    "AND UNIXEPOCH({0}) IS NOT NULL",
    moment="CASE WHEN {0} GLOB '*:*[-+]??' THEN {0} || ':00' WHEN {0} GLOB '*:*[-+]????' "
    "THEN SUBSTR({0}, 1, LENGTH({0}) - 2) || ':' || SUBSTR({0}, -2) ELSE {0} END",
    # Its own functions round to milliseconds, so the fraction of a second is read apart.
    seconds="UNIXEPOCH(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) "
    "+ CASE SUBSTR({0}, 20, 1) WHEN '.' THEN CAST(SUBSTR({0}, 20) AS REAL) ELSE 0 END",
    failure="JSON_EXTRACT('0', {0})",  # only a trigger may raise an error, but a bad path is quoted
    greatest="MAX",
    fence="LIMIT -1 OFFSET 0",
    most_table_parts=2,
)
DUCKDB = Dialect(
    "duckdb",
    "DuckDB",
    is_number="ISFINITE(TRY_CAST({0} AS DOUBLE))",
    number="CASE WHEN TYPEOF({0}) = 'FLOAT' THEN CAST(CAST({0} AS TEXT) AS DOUBLE) "
    "ELSE CAST({0} AS DOUBLE) END",
    is_text="TYPEOF({0}) = 'VARCHAR'",
    truth="CASE WHEN TYPEOF({0}) = 'BOOLEAN' THEN CAST({0} AS TEXT) END",
    is_moment=f"REGEXP_MATCHES({{0}}, {_ISO})",
    seconds=f"CASE WHEN REGEXP_MATCHES({{0}}, {_HAS_ZONE}) "
    "THEN EPOCH_US(CAST({0} AS TIMESTAMPTZ)) ELSE EPOCH_US(CAST({0} AS TIMESTAMP)) END / 1e6",
    failure="ERROR({0})",
)
POSTGRES = Dialect(
    "postgres",
    "PostgreSQL",
    # A boolean has no cast to a double, and even a cast that is never run must exist.
    is_number="(PG_TYPEOF({0}) = 'boolean'::regtype AND {0} IS NOT NULL OR CAST({0} AS TEXT) ~ "
    "'^[[:space:]]*[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?[[:space:]]*$')",
    number="CASE WHEN PG_TYPEOF({0}) = 'boolean'::regtype THEN (CAST({0} AS TEXT) = 'true')::int "
    "ELSE CAST({0} AS TEXT)::float8 END",
    is_text="PG_TYPEOF({0}) IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype)",
    truth="CASE WHEN PG_TYPEOF({0}) = 'boolean'::regtype THEN CAST({0} AS TEXT) END",
    is_moment=f"{{0}} ~ {_ISO}",
    seconds=f"CASE WHEN {{0}} ~ {_HAS_ZONE} THEN DATE_PART('epoch', CAST({{0}} AS TIMESTAMPTZ)) "
    "ELSE DATE_PART('epoch', CAST({0} AS TIMESTAMP)) END",
    failure="CAST({0} AS DOUBLE PRECISION)",
    double="{0}::float8",
    fence="OFFSET 0",
    most_columns=1664,
    advice_if_long="On a large table, PostgreSQL may take minutes to compile a query this long. "
    "Run SET jit = off before it.",
    name_bytes=63,
    folds_case=False,
    has_nul=False,
)
_AS_FLOAT64 = (  # which a boolean has no cast to
    "CASE TO_JSON_STRING({0}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 "
    "ELSE SAFE_CAST(CAST({0} AS STRING) AS FLOAT64) END"
)
BIGQUERY = Dialect(
    "bigquery",
    "BigQuery",
    is_number=f"ABS({_AS_FLOAT64}) < 1e308",
    number=_AS_FLOAT64,
    is_text="STARTS_WITH(TO_JSON_STRING({0}), '\"')",
    truth="TO_JSON_STRING({0})",  # which quotes text
    is_moment=f"REGEXP_CONTAINS({{0}}, {_ISO})",
    moment="CASE WHEN SUBSTR({0}, 14, 1) = ':' AND SUBSTR({0}, 17, 1) <> ':' "  # it needs seconds
    "THEN SUBSTR({0}, 1, 16) || ':00' || SUBSTR({0}, 17) ELSE {0} END",
    seconds="UNIX_MICROS(CAST({0} AS TIMESTAMP)) / 1e6",
    failure="ERROR({0})",
    most_characters=1 << 20,
    signs_in_names="&%=+:'<>#|",
)
_DIALECTS = {one.name: one for one in (SQLITE, DUCKDB, POSTGRES, BIGQUERY)}
_OTHER_NAMES = {"sqlite3": SQLITE, "postgresql": POSTGRES}


def dialect_named(name: str) -> Dialect:
    if dialect := (_DIALECTS | _OTHER_NAMES).get(str(name).lower()):
        return dialect
    problem = f" must be one of {listed(list(_DIALECTS))}, not {quoted(name)}."
    raise ValueError(Message(Setting("dialect"), problem))
