"""What a user's program can see of maxmargin, as plain data.

`record_release.py` writes these observations down, and the tests make them again.
"""

import dataclasses
import inspect
import json
from enum import Enum
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from command_line import run
from scipy import sparse
from typer.main import get_command

import maxmargin
from maxmargin import plot, textbook
from maxmargin._cli.commands import app

RELEASES = sorted(Path(__file__).parent.glob("release_*"))
METHODS = ["predict", "decision_function", "predict_proba", "predict_log_proba"]
# The documented part of a table model. Its other members are internal.
TABLE_ATTRIBUTES = ["classes_", "target", "positive", "threshold", "feature_names"]
TABLE_ATTRIBUTES += ["warnings", "notes"]
TABLE_METHODS = [*METHODS[:3], "reasons", "drift", "evaluate", "explain", "report", "export"]
TABLE_MEMBERS = [*TABLE_METHODS, *TABLE_ATTRIBUTES, "validation", "columns", "estimator"]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def recorded(file):
    """{(release, name): entry} for the record of this name in every release."""
    return {(at, name): entry for at in RELEASES for name, entry in read(at / file).items()}


def label(key):
    return f"{key[0].name}-{key[1]}"


def arguments(function):
    """As they are written in a `def`, without annotations: ["X", "*", "steps=10"]."""
    signature = inspect.signature(function)
    words = []
    for one in signature.parameters.values():
        if one.kind is one.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        word = str(one.replace(annotation=one.empty))
        words.append(f"/{word}" if one.kind is one.POSITIONAL_ONLY else word)
    return words


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def python_names(table_model):
    """Each public name, with its arguments if it is a function or class of maxmargin's own."""
    X, y = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]], [0, 0, 1, 1]
    found = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (maxmargin, plot, textbook)
        for name in module.__all__
    }
    for name, thing in list(found.items()):
        if inspect.isclass(thing):
            found |= {f"{name}.{member}": getattr(thing, member, None) for member in public(thing)}
            if dataclasses.is_dataclass(thing):
                found |= {f"{name}.{field.name}": None for field in dataclasses.fields(thing)}

    cost = textbook.Cost(X, y, loss="logistic")
    [on_path] = maxmargin.regularization_path(maxmargin.LinearSVM(), X, y, [1.0])
    results = {
        "Cost()": cost,
        "gradient_descent()": textbook.gradient_descent(cost, [0, 0, 0], steps=1),
        "newtons_method()": textbook.newtons_method(cost, [0, 0, 0], steps=1),
        "certificate_": on_path.certificate_,
        "inference()": maxmargin.inference(maxmargin.LogisticRegression().fit(X, y), X, y),
    }
    try:
        maxmargin.LinearSVM(C=np.inf).fit(X, y)
    except maxmargin.NotSeparableError as error:
        results["NotSeparableError()"] = error
    for name, result in results.items():
        members = [member for member in public(result) if hasattr(result, member)]
        found |= {f"{name}.{member}": None for member in members}
    found |= {f"regularization_path()[0].{name}": None for name in fitted_names(on_path)}
    found["Cost().__call__"] = cost.__call__
    found |= {f"table model.{member}": getattr(table_model, member) for member in TABLE_MEMBERS}

    def is_ours(thing):
        is_code = inspect.isclass(thing) or inspect.isroutine(thing)
        return is_code and (getattr(thing, "__module__", None) or "").startswith("maxmargin")

    inherited = {*dir(Exception)}  # these differ between versions of Python
    return {
        name: arguments(thing) if is_ours(thing) else None
        for name, thing in found.items()
        if name.rpartition(".")[2] not in inherited or is_ours(thing)
    }


def flags():
    """Each command's arguments by position, and its options under every spelling."""
    found = {}
    for name, command in get_command(app).commands.items():
        found[name] = {}
        positional = [one for one in command.params if one.param_type_name == "argument"]
        declared = inspect.signature(command.callback).parameters
        for one in command.params:
            # From the annotation, since Typer's own types differ between its versions.
            kind, info = get_args(declared[one.name].annotation)
            while get_args(kind):  # a list, or optional
                kind = get_args(kind)[0]
            facts = {
                "takes": {bool: "nothing", int: "integer", float: "number"}.get(kind, "text"),
                "default": plain(one.default),
                "required": one.required or None,
                "repeats": one.multiple or None,
                "choices": [choice.value for choice in kind] if issubclass(kind, Enum) else None,
                "min": info.min,
                "max": info.max,
            }
            facts = {key: value for key, value in facts.items() if value is not None}
            if one in positional:
                found[f"{name} argument {positional.index(one) + 1}"] = facts
            else:
                found |= {f"{name} {spelling}": facts for spelling in one.opts}
                found |= {f"{name} {no}": facts | {"negates": True} for no in one.secondary_opts}
    return found


def printed(command):
    result = run(command)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def json_keys(command):
    """The path to every value, with its type. The loss is given whole, to hold its default."""

    def paths(value, path):
        if isinstance(value, dict | list):
            is_list = isinstance(value, list)
            yield path + ("[]" if is_list else "{}")
            for key, item in enumerate(value) if is_list else value.items():
                yield from paths(item, f"{path}[]" if is_list else f"{path}.{key}")
        else:
            yield path
            kinds = {str: "text", bool: "boolean", int: "number", float: "number"}
            if value is not None:
                yield f"{path}: {value if path == '.loss' else kinds[type(value)]}"

    return set(paths(json.loads(printed(command)), ""))


def onnx_ports(model_file, folder):
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    target = folder / "exported.onnx"
    result = run("export --format onnx -o", target, model_file)
    assert result.exit_code == 0, result.stderr
    exported = onnx.load(target)

    def ports(values):
        return {
            value.name: [
                onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type),
                *(size.dim_value or "rows" for size in value.type.tensor_type.shape.dim),
            ]
            for value in values
        }

    return {
        "inputs": ports(exported.graph.input),
        "outputs": ports(exported.graph.output),
        "metadata": {entry.key: entry.value for entry in exported.metadata_props},
    }


def plain(value):
    """As JSON can hold it."""
    if sparse.issparse(value):
        return {"sparse": value.toarray().tolist()}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if dataclasses.is_dataclass(value):
        return plain(dataclasses.asdict(value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def rows(release, file, form):
    """X and the labels' frame from a release's data. X is a "frame", an "array" or "sparse"."""
    frame = pd.read_csv(release / "data" / file)
    X = frame[["a", "b", "c"]]
    forms = {"frame": X, "array": X.to_numpy(), "sparse": sparse.csr_array(X.to_numpy())}
    return forms[form], frame


def fitted_names(estimator):
    return [name for name in public(estimator) if name.endswith("_") and hasattr(estimator, name)]


def estimator_state(estimator):
    state = {name: plain(getattr(estimator, name)) for name in fitted_names(estimator)}
    return {"class": type(estimator).__name__, "params": plain(estimator.get_params())} | state


def answers(model, X):
    return {name: plain(getattr(model, name)(X)) for name in METHODS if hasattr(model, name)}


def behaviour(model, release, form):
    """All that a model holds, and its answers for the release's new rows.

    `form` is as for `rows`, or else names a table's file.
    """
    if not form.endswith(".csv"):
        return estimator_state(model) | answers(model, rows(release, "new.csv", form)[0])
    frame = pd.read_csv(release / "data" / form, sep=";", dtype=str)
    return {
        **{name: plain(getattr(model, name)) for name in TABLE_ATTRIBUTES},
        "columns": [[one.name, plain(one.role), one.detail] for one in model.columns],
        "estimator": estimator_state(model.estimator),
        "validation": {k: plain(v) for k, v in (model.validation or {}).items() if k != "method"},
        **answers(model, frame),
        **({} if model.averages is None else {"reasons": model.reasons(frame)}),
    }
