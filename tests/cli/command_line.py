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


def run(command, *more):
    return CliRunner().invoke(app, [*command.split(), *map(str, more)], catch_exceptions=False)


def output(command, *more):
    result = run(command, *more)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def report(command, *more):
    return json.loads(output(command, *more, "--json"), parse_constant=pytest.fail)


def predictions(command):
    return pd.read_csv(io.StringIO(output(command)))


def refusal(command):
    result = run(command)
    assert (result.exit_code, result.stdout) == (2, "")
    [message] = result.stderr.splitlines()
    return message
