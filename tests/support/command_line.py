"""Running the commands in this process."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from maxmargin._cli.commands import app


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def run(command, *more, stdin=None):
    words = [*command.split(), *map(str, more)]
    return CliRunner().invoke(app, words, input=stdin, catch_exceptions=False)


def said(kind, result):
    """The notes, or the warnings."""
    assert result.exit_code == 0, result.stderr
    lines = (line.partition(": ") for line in result.stderr.splitlines())
    return [message for word, _, message in lines if word == kind]


def output(command, *more):
    result = run(command, *more)
    assert len(said("note", result)) == len(result.stderr.splitlines()), result.stderr
    return result.stdout


def report(command, *more):
    return json.loads(output(command, *more, "--json"), parse_constant=pytest.fail)


def predictions(command):
    return pd.read_csv(io.StringIO(output(command)))


def refusal(command, *more):
    result = run(command, *more)
    assert (result.exit_code, result.stdout) == (2, "")
    [message] = result.stderr.splitlines()
    return message
