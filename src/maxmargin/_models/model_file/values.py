"""The values that a model file can hold, as JSON with its arrays set aside.

None, booleans, integers, finite floats, strings and lists stand for themselves. Any other value is
an object with one key, its kind. Decoding builds only the kinds listed here.
"""

import dataclasses
import math
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
from scipy import sparse

from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._solvers.certificate import Certificate
from maxmargin._types import Array

_RECORDS = {record.__name__: record for record in (Certificate, SvmlightLayout)}
_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """The value as JSON data. Its arrays are added to `arrays`, and stand in it by name."""

    def tagged(kind: str, *parts: Any) -> dict[str, list[Any]]:
        return {kind: [encode(part, arrays) for part in parts]}

    match value:
        case np.generic():
            return tagged("scalar", np.asarray(value))
        case float() if not math.isfinite(value):
            return tagged("float", str(value))
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [encode(item, arrays) for item in value]
        case tuple():
            return tagged("tuple", *value)
        case Mapping():
            return tagged("dict", *map(list, value.items()))
        case np.ndarray() if value.dtype.hasobject:
            return tagged("objects", value.dtype.kind, value.tolist())
        case np.ndarray():
            name = f"{len(arrays)}.npy"
            arrays[name] = value
            return tagged("array", name)
        case sparse.csr_array() | sparse.csr_matrix():
            parts = value.data, value.indices, value.indptr
            return tagged(type(value).__name__, *parts, *map(int, value.shape))
        case Decimal():
            return tagged("decimal", str(value))
        case bytes():
            return tagged("bytes", value.hex())
        case datetime():
            return tagged("datetime", value.isoformat())
        case date():
            return tagged("date", value.isoformat())
        case np.random.RandomState():
            return tagged("RandomState", *value.get_state())
        case np.random.Generator() if type(value.bit_generator) in _BIT_GENERATORS.values():
            return tagged("Generator", value.bit_generator.state)
        case _ if type(value) in _RECORDS.values():
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return tagged(type(value).__name__, fields)
    raise TypeError(f"A model file cannot hold {value!r}, of type {type(value).__name__}.")


def decode(data: Any, arrays: dict[str, Array]) -> Any:
    """The value that `encode` was given. Its arrays are taken out of `arrays`."""
    if isinstance(data, list):
        return [decode(item, arrays) for item in data]
    if not isinstance(data, dict):
        return data
    [(kind, parts)] = data.items()
    if not isinstance(parts, list):
        raise ValueError(f"{kind!r} has no list of parts")
    match kind, decode(parts, arrays):
        case "scalar", [array]:
            return array[()]
        case "float", [text]:
            return float(text)
        case "tuple", items:
            return tuple(items)
        case "dict", pairs if all(isinstance(pair, list) for pair in pairs):
            return dict(pairs)
        case "objects", ["O", [tuple(), *_] as items]:  # np.array would make rows of them
            return np.fromiter(items, object)
        case "objects", ["O" | "T" as dtype, items]:
            return np.array(items, dtype=dtype)
        case "array", [name]:
            if name not in arrays:
                raise ValueError(f"the array {name!r} is absent, or is used twice")
            return arrays.pop(name)
        case "csr_array" | "csr_matrix", [values, indices, indptr, *shape]:
            matrix = getattr(sparse, kind)((values, indices, indptr), shape=tuple(shape))
            matrix.check_format(full_check=True)
            return matrix
        case "decimal", [text]:
            return Decimal(text)
        case "bytes", [text]:
            return bytes.fromhex(text)
        case "datetime", [text]:
            return datetime.fromisoformat(text)
        case "date", [text]:
            return date.fromisoformat(text)
        case "RandomState", state:
            generator = np.random.RandomState()
            generator.set_state(tuple(state))
            return generator
        case "Generator", [state]:
            bits = _BIT_GENERATORS[state["bit_generator"]]()
            bits.state = state
            return np.random.Generator(bits)
        case _, [fields] if kind in _RECORDS:
            return _RECORDS[kind](**fields)
    raise ValueError(f"unknown kind of value, {kind!r}")
