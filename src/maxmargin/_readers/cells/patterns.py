"""Polars's regular expressions, which are Rust's, for use in Python."""

import re
from functools import lru_cache

import regex

# An escape, a class with any classes inside it, or the end.
_TOKEN = re.compile(r"\\.|\[(?:\\.|\[.*?\]|[^\]])*\]|\$", re.DOTALL)
_CODE = re.compile(r"\\x\{(\w+)\}")


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> regex.Pattern[str]:
    # Python's $ also matches before a last line break, and its folding takes ß for ss.
    ended = _TOKEN.sub(lambda token: r"\Z" if token[0] == "$" else token[0], pattern)
    return regex.compile("(?V1)(?-f)" + _CODE.sub(lambda code: chr(int(code[1], 16)), ended))


@lru_cache(maxsize=1024)
def template(replacement: str) -> str:
    return re.sub(r"\$\{(\d+)\}", r"\\g<\1>", replacement)
