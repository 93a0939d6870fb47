"""From the flags to what the library takes: settings, a table's request, and so on."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, fields, replace
from enum import StrEnum
from typing import Any

import numpy as np

from maxmargin._cli.flags import (
    ColumnFlags,
    FormFlags,
    ModelFlags,
    ReadingFlags,
    RunFlags,
)
from maxmargin._cli.spelling import spelled
from maxmargin._messages import Setting
from maxmargin._readers.labels import match_classes
from maxmargin._readers.sources import DataSource
from maxmargin._readers.text_table import TableOptions
from maxmargin._tables.columns.roles import ROLES
from maxmargin._tables.request import DIRECTIONS, Request
from maxmargin._types import Array
from maxmargin._wording import listed, quoted


def fit_settings(model: ModelFlags, run: RunFlags) -> dict[str, Any]:
    """By the flags' own names, with values as Python has them."""
    given, C = asdict(model) | asdict(run), model.C
    return {name: str(one) if isinstance(one, StrEnum) else one for name, one in given.items()} | {
        "C": C if C is None or C == "auto" else _number(C, "-C must be a number, inf or auto"),
        "Cs": _grid(model.Cs),
        "class_weight": _class_weights(model.class_weight),
    }


def column_settings(columns: ColumnFlags) -> dict[str, Any]:
    roles = _by_column(columns.role or [], "--role", "role", ROLES)
    return {"target": columns.target, "raw": columns.raw, "roles": roles}


def form_settings(form: FormFlags) -> dict[str, Any]:
    directions = _by_column(form.monotone or [], "--monotone", "direction", DIRECTIONS)
    return asdict(form) | {"monotone": directions}


def _grid(text: str | None) -> int | list[float] | None:
    """The parameter Cs: a count, or values with commas between them."""
    if text is None:
        return None
    if text.isdecimal():
        return int(text)
    return [_number(word, "--Cs takes a count, or numbers and commas") for word in text.split(",")]


def _class_weights(words: list[str] | None) -> dict[str, float] | str | None:
    """The parameter, with each class still as it was typed."""
    if not words or words == ["balanced"]:
        return "balanced" if words else None
    weights = {}
    for word in words:
        label, equals, number = word.rpartition("=")
        if not equals:
            raise ValueError(
                f"--class-weight takes CLASS=WEIGHT, or else balanced alone, not {quoted(word)}."
            )
        if label in weights:
            raise ValueError(f"--class-weight names {quoted(label)} twice. Give it one weight.")
        weights[label] = _number(number, "--class-weight needs a number after the last =")
        if not 0 <= weights[label] < math.inf:
            raise ValueError(f"--class-weight {quoted(word)}: use a finite weight of 0 or more.")
    return weights


def match_to_classes(model: Any, y: Array) -> None:
    """Settle what had to wait for the data. In --class-weight, +1 and 1 are the same class."""
    if getattr(model, "scoring", None) == "roc_auc" and len(np.unique(y)) > 2:
        raise ValueError("--scoring roc_auc needs two classes. Use balanced_accuracy or f1_macro.")
    if not isinstance(model.class_weight, dict):
        return
    classes = np.unique(y)
    labels = classes[match_classes(list(model.class_weight), classes, "--class-weight")].tolist()
    if len(set(labels)) < len(labels):
        raise ValueError("--class-weight names a class in two spellings. Give it one weight.")
    model.class_weight = dict(zip(labels, model.class_weight.values(), strict=True))


def _number(text: str, demand: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"{demand}, not {quoted(text)}.") from None


def is_table(source: DataSource, reading: ReadingFlags) -> bool:
    """--separator settles a table whose cells look like index:value."""
    return not source.is_svmlight or reading.separator is not None


def refuse_for_svmlight(source: DataSource, *groups: Any) -> None:
    """Refuse the first flag of these groups that was given."""
    for group in groups:
        for field in fields(group):
            if (value := getattr(group, field.name)) != field.default:
                flag = spelled(Setting(field.name, False if value is False else ...))
                raise ValueError(
                    f"{source.name} is an svmlight file, not a table. Leave out {flag}."
                )


def options_for(reading: ReadingFlags) -> TableOptions:
    missing, not_missing = tuple(reading.missing or ()), tuple(reading.not_missing or ())
    return replace(TableOptions(**asdict(reading)), missing=missing, not_missing=not_missing)


def request_for(columns: ColumnFlags, reading: ReadingFlags) -> Request:
    return Request(**column_settings(columns), options=options_for(reading))


def label_map(words: list[str] | None, classes: Array) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for old, new in (_old_and_new(word, classes) for word in words or []):
        if mapping.setdefault(old, new) != new:
            raise ValueError(f"--map-label names {quoted(old)} twice. Give it one class.")
    return mapping


def _old_and_new(word: str, classes: Array) -> tuple[str, str]:
    """Labels such as <=50K hold an = themselves, so the cut is at the one that a class follows."""
    for cut in (place for place, mark in enumerate(word) if mark == "="):
        with suppress(ValueError):
            match_classes([word[cut + 1 :]], classes, "--map-label")
            return word[:cut], word[cut + 1 :]
    raise ValueError(
        f"--map-label takes OLD=NEW, where NEW is one of {listed(classes.tolist())}, "
        f"not {quoted(word)}."
    )


def _by_column(words: list[str], flag: str, what: str, known: Collection[str]) -> dict[str, str]:
    choices: dict[str, str] = {}
    for word in words:
        column, _, choice = word.rpartition("=")
        choice = choice.strip().lower()
        if not column or choice not in known:
            raise ValueError(
                f"{flag} takes COLUMN={what.upper()}, where {what.upper()} is one of "
                f"{', '.join(known)}, not {quoted(word)}."
            )
        if choices.setdefault(column, choice) != choice:
            raise ValueError(f"{flag} names {quoted(column)} twice. Give it one {what}.")
    return choices
