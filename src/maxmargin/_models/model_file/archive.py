"""The model file: a zip archive of `model.json` and NumPy arrays, with no pickle."""

import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from maxmargin._messages import Either, Message, Setting, message_of
from maxmargin._models.liblinear.reader import looks_like_liblinear, read_liblinear
from maxmargin._models.model_file.estimator_state import restore
from maxmargin._models.model_file.runs import Form, is_worth_packing, read_runs, write_runs
from maxmargin._models.model_file.values import decode, encode
from maxmargin._models.stored import StoredEstimator, as_estimator
from maxmargin._readers.files import FilePath, name_of, write_atomically
from maxmargin._readers.svmlight.layout import SvmlightLayout
from maxmargin._types import Array

# Raise it once in a release that writes anything an older reader would not know. A new key needs no
# migration: where it is read, give it a default that means what files without it meant.
VERSION = 2
MAX_BYTES = 1 << 34
MAX_HEADER_BYTES = 1 << 28
# In all the packed arrays but the weights. A few bytes can stand for any number of entries, and
# checking them takes several times their memory.
MAX_PACKED_ENTRIES = 1 << 25
_HEADER = "model.json"

# How data reaches the estimator. A dict is the state of a table model, which its own module checks.
StoredLayout: TypeAlias = SvmlightLayout | dict[str, Any] | None


class _Refusal(Exception):
    """The file may be sound, but it is not one to open."""


def write_model(path: FilePath, model: Any, layout: StoredLayout, include_rows: bool) -> None:
    with write_atomically(path) as stream:
        write_archive(stream, name_of(path), model, layout, include_rows)


def write_archive(
    stream: BinaryIO, file_name: str, model: Any, layout: StoredLayout, include_rows: bool
) -> None:
    from maxmargin._models.model_file.saving import fitted_state, saved_params  # imports sklearn

    arrays: dict[str, Array] = {}
    model = as_estimator(model)
    state = fitted_state(model, include_rows)
    header: dict[str, Any] = {
        "format": "maxmargin",
        "version": VERSION,
        "estimator": type(model).__name__,
        "params": {name: encode(v, arrays) for name, v in saved_params(model).items()},
        "state": {name: encode(value, arrays) for name, value in state.items()},
        "layout": encode(layout, arrays),
    }
    forms = {name: Form.of(array) for name, array in arrays.items() if is_worth_packing(array)}
    header["packed"] = packed = _within_limit(forms, header["state"])
    # A bare ZipInfo has a fixed date, so that equal models give equal files.
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, allow_nan=False))
        for name, array in arrays.items():
            info = zipfile.ZipInfo(_packed_name(name) if name in packed else name)
            with archive.open(info, "w", force_zip64=True) as member:
                if name in packed:
                    write_runs(member, array)
                else:
                    np.save(member, array, allow_pickle=False)
        if excess := _excess(archive, packed):
            raise ValueError(f"{file_name} would pass {excess}. Save fewer rows or features.")


def read_model(path: FilePath | BytesIO) -> tuple[StoredEstimator, StoredLayout]:
    if isinstance(path, BytesIO):
        with reporting_damage(path):
            return _read_archive(path)
    with Path(path).open("rb") as stream:
        if looks_like_liblinear(stream.peek()):
            return read_liblinear(stream, name_of(path)), SvmlightLayout(zero_based=False)
        with reporting_damage(path):
            return _read_archive(stream)


@contextmanager
def reporting_damage(path: FilePath | BytesIO) -> Iterator[None]:
    name = "The pickled model" if isinstance(path, BytesIO) else name_of(path)
    try:
        yield
    except _Refusal as refusal:
        raise ValueError(Message(f"{name} ", message_of(refusal))) from None
    except Exception as error:  # zipfile, json and NumPy report damage by many types
        raise ValueError(
            f"{name} is damaged ({error}). Copy it again, or fit a new model."
        ) from error


def _read_archive(stream: BinaryIO) -> tuple[StoredEstimator, StoredLayout]:
    command = Either(shell=Message("`maxmargin fit ", Setting("output"), "` or "))
    problem = "is not a maxmargin model, nor one of LIBLINEAR's."
    not_a_model = _Refusal(Message(problem, " Make one with ", command, "save()."))
    if stream.read(2) != b"PK":
        raise not_a_model
    with zipfile.ZipFile(stream) as archive:
        if _HEADER not in archive.namelist():
            raise not_a_model
        _check_size(archive, {})
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it has been repacked, and to limit its size must be uncompressed")
        header = json.loads(archive.read(_HEADER))
        if header.get("format") != "maxmargin":
            raise not_a_model
        if header["version"] > VERSION:
            raise _Refusal(
                f"has format version {header['version']}, newer than the {VERSION} that this "
                "maxmargin reads. Upgrade maxmargin."
            )
        packed = {name: Form.checked(*form) for name, form in header.get("packed", {}).items()}
        _check_size(archive, packed)
        if _within_limit(packed, header["state"]) != packed:
            raise ValueError("its packed arrays have more entries than the model has use for")
        arrays = _read_arrays(archive, packed)

    model = restore(
        header["estimator"],
        params={name: decode(value, arrays) for name, value in header["params"].items()},
        state={name: decode(value, arrays) for name, value in header["state"].items()},
    )
    layout = decode(header["layout"], arrays)
    if not isinstance(layout, SvmlightLayout | dict | None):
        raise ValueError("the layout does not fit the model")
    return model, layout


def _within_limit(forms: dict[str, Form], state: dict[str, Any]) -> dict[str, Form]:
    """Those that may be packed, given the estimator's state as the header has it."""
    prior = state.get("_prior", {}).get("tuple", ())
    weights = [state.get("coef_"), state.get("_latest"), *prior[2:3]]
    room, kept = MAX_PACKED_ENTRIES, {}
    for name, form in forms.items():
        is_matrix = np.dtype(form.dtype).kind == "f" and len(form.shape) == 2
        is_weights = is_matrix and {"array": [name]} in weights
        entries = 0 if is_weights else math.prod(form.shape)
        if entries <= room:
            room, kept[name] = room - entries, form
    return kept


def _packed_name(name: str) -> str:
    return f"{name}.runs.gz"


def _read_arrays(archive: zipfile.ZipFile, packed: dict[str, Form]) -> dict[str, Array]:
    others = {_HEADER, *map(_packed_name, packed)}
    arrays = {name: _read_array(archive, name) for name in archive.namelist() if name not in others}
    for name, form in packed.items():
        with archive.open(_packed_name(name)) as member:
            arrays[name] = read_runs(member, form)
    return arrays


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is tested only on reaching the end
            raise ValueError(f"{name} is longer than it says")
    return array


def _check_size(archive: zipfile.ZipFile, packed: dict[str, Form]) -> None:
    if excess := _excess(archive, packed):
        raise _Refusal(f"passes {excess}, so maxmargin did not write it.")


def _excess(archive: zipfile.ZipFile, packed: dict[str, Form]) -> str | None:
    """The size limit that the archive passes, if any. A packed array counts at its full size."""
    unpacked = {_packed_name(name): form.nbytes for name, form in packed.items()}
    sizes = (unpacked.pop(member.filename, member.file_size) for member in archive.infolist())
    if sum(sizes) > MAX_BYTES:
        return f"the limit of {MAX_BYTES >> 30} GiB for a model"
    if archive.getinfo(_HEADER).file_size > MAX_HEADER_BYTES:
        return f"the limit of {MAX_HEADER_BYTES >> 20} MiB for a model's names and settings"
    return None
