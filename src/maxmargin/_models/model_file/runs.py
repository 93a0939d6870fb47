"""Storing an array as its runs of equal entries, so that its size follows what it has to say.

Sparse weights are long runs of zero, and most of a hinge's dual point lies at its bounds. Integers
are stored as the steps between them, since rising positions take few different steps. Entries are
compared as bits, so -0.0 and every NaN come back as they were.

The entries are cut into blocks, which bounds the memory in use beside the array. The stream is
gzip, and holds for each block the number of runs, their lengths and their values. A list of
integers has all its first bytes, then all its second bytes and so on, which gathers the zeros of
small numbers. Floats stay whole, so that gzip finds those that recur.
"""

import gzip
import math
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, Self

import numpy as np

from maxmargin._types import Array

_BLOCK = 1 << 20
_COUNT = np.dtype("<u4")
_LEAST_BYTES = 1024  # below this there is little to save
_SAMPLE = 1 << 16
_MOST_DISTINCT = 0.75  # of the sample: floats that all differ barely shrink, and gzip is slow
_DTYPES = {np.dtype(order + code).str for code in "?bBhHiIqQefd" for order in "<>"}


class Form(NamedTuple):
    """All that there is to know of an array but its entries."""

    dtype: str
    shape: list[int]
    order: str

    @classmethod
    def of(cls, array: Array) -> Self:
        return cls(array.dtype.str, list(array.shape), "F" if np.isfortran(array) else "C")

    @classmethod
    def checked(cls, dtype: Any, shape: Any, order: Any) -> Self:
        is_shape = 0 < len(shape) <= 64 and all(type(n) is int and n > 0 for n in shape)
        if not (dtype in _DTYPES and is_shape and order in ("C", "F")):
            raise ValueError("a packed array has no valid type or shape")
        return cls(dtype, shape, order)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


def is_worth_packing(array: Array) -> bool:
    if array.dtype.str not in _DTYPES or array.nbytes < _LEAST_BYTES:
        return False
    if _is_whole(array.dtype):
        return True
    places = np.linspace(0, array.size - 1, min(array.size, _SAMPLE), dtype=np.intp)
    return len(np.unique(np.asarray(array).flat[places])) < _MOST_DISTINCT * len(places)


def write_runs(member: IO[bytes], array: Array) -> None:
    # With no name and no date, equal arrays give equal bytes.
    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=member, mtime=0) as stream:
        for block in _blocks(array):
            # Steps may overflow. They wrap around, and so do their sums.
            entries = np.ediff1d(block, to_begin=block[:1]) if _is_whole(array.dtype) else block
            bits = _bits(entries)
            starts = np.flatnonzero(np.append(True, bits[1:] != bits[:-1]))
            _write_list(stream, np.array([len(starts)], _COUNT))
            _write_list(stream, np.diff(starts, append=len(block)).astype(_COUNT))
            _write_list(stream, entries[starts].astype(array.dtype, copy=False))


def read_runs(member: IO[bytes], form: Form) -> Array:
    array = np.zeros(form.shape, form.dtype, order="F" if form.order == "F" else "C")
    with gzip.GzipFile(mode="rb", fileobj=member) as stream:
        for block in _blocks(array):
            [n_runs] = _read_list(stream, 1, _COUNT).tolist()
            if n_runs > len(block):
                raise ValueError("a packed array has more runs than entries")
            lengths = _read_list(stream, n_runs, _COUNT)
            if lengths.sum(dtype=np.int64) != len(block):
                raise ValueError("a packed array's runs do not add up to its size")
            values = _read_list(stream, n_runs, array.dtype)
            if _bits(values).any():  # zeros that are never written take no memory
                entries = np.repeat(values, lengths)
                block[:] = entries.cumsum() if _is_whole(array.dtype) else entries
        if stream.read(1):  # the checksums are tested only on reaching the end
            raise ValueError("a packed array is longer than it says")
    return array


def _is_whole(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iu"


def _bits(entries: Array) -> Array:
    return entries.view(f"u{entries.itemsize}")


def _blocks(array: Array) -> Iterator[Array]:
    """The entries in the order that `Form` names. They are views, if the array is contiguous."""
    ordered = np.asarray(array.T if np.isfortran(array) else array)
    entries = ordered.reshape(-1) if ordered.flags.c_contiguous else ordered.flat
    return (entries[start : start + _BLOCK] for start in range(0, array.size, _BLOCK))


def _write_list(stream: gzip.GzipFile, items: Array) -> None:
    content = items.view(np.uint8).reshape(len(items), items.itemsize)
    stream.write(content.tobytes("F" if _is_whole(items.dtype) else "C"))


def _read_list(stream: gzip.GzipFile, count: int, dtype: np.dtype[Any]) -> Array:
    content = np.frombuffer(stream.read(count * dtype.itemsize), np.uint8)
    if len(content) < count * dtype.itemsize:
        raise ValueError("a packed array is shorter than it says")
    items = content.reshape(count, dtype.itemsize, order="F" if _is_whole(dtype) else "C")
    return items.ravel().view(dtype)
