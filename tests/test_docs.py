"""The examples in the README and the docs run, and print what the pages say."""

import re
import runpy
import shlex
import shutil
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path

import pytest
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from typer.testing import CliRunner

from maxmargin._cli.commands import app

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
TRANSCRIPT = re.compile(r"^```console\n(.*?)^```", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:e[-+]\d+)?")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC_TABLES = {"curves.md": "default_of_credit_card_clients.xlsx"}


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def offscreen(monkeypatch):
    """Films are saved with their first and last frames only, since each is slow to draw."""
    frames = FuncAnimation.new_saved_frame_seq
    monkeypatch.setattr(
        FuncAnimation, "new_saved_frame_seq", lambda film: itemgetter(0, -1)(list(frames(film)))
    )
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("offscreen")
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.data] * (page.name in PUBLIC_TABLES))
        for page in PAGES
        if EXAMPLE.search(text_of(page))
    ],
)
def test_examples_run_and_print_what_they_say(page, tmp_path, monkeypatch, capsys, request):
    monkeypatch.chdir(tmp_path)
    if table := PUBLIC_TABLES.get(page.name):
        shutil.copy(request.getfixturevalue("data_folder") / "tables" / table, tmp_path)
    if "python examples/customers.py" in text_of(page):
        runpy.run_path(ROOT / "examples" / "customers.py", run_name="__main__")
        if TRANSCRIPT.search(text_of(page)):
            check_transcripts(page)
    program = "\n".join(EXAMPLE.findall(text_of(page)))
    if "onnxruntime" in program:
        pytest.importorskip("onnx")
    exec(compile(program, page.name, "exec"), {})
    printed = capsys.readouterr().out.splitlines()
    for promised in re.findall(r"print\(.*\)  # (.*)", program):
        assert promised in printed
    if page.name == "inference.md":
        assert "```text\n" + "\n".join(printed[:5]) + "\n```" in text_of(page)
    if page.name == "tutorial.md":
        shown = set(re.findall(r"\]\(figures/([^)]+)", text_of(page)))
        assert {path.name for path in tmp_path.iterdir()} == shown


def check_transcripts(page):
    """A line of ... stands for any output. Figures may differ a little from machine to machine."""
    steps = "".join(TRANSCRIPT.findall(text_of(page))).split("$ maxmargin ")[1:]
    assert steps
    for step in steps:
        command, *shown = step.splitlines()
        if "--format onnx" in command and not all(map(find_spec, ["onnx", "onnxruntime"])):
            continue
        result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed = result.output.splitlines()
        if "..." in shown:
            cut = shown.index("...")
            del shown[cut], printed[cut : len(printed) - len(shown) + cut]
        for promised, line in zip(shown, printed, strict=True):
            assert NUMBER.sub(" ", promised).split() == NUMBER.sub(" ", line).split()
            assert figures_in(promised) == pytest.approx(figures_in(line), rel=0.02, abs=1e-5)


def figures_in(line):
    # A comma marks thousands in text, and parts the cells of CSV, which has no spaces.
    spaced = line.replace(",", "" if " " in line else " ")
    return [float(number) for number in NUMBER.findall(spaced)]


def test_the_command_line_s_page_shows_real_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples" / "customers.py", run_name="__main__")
    check_transcripts(ROOT / "docs" / "command-line.md")


@pytest.mark.data
def test_the_readme_shows_real_output(tmp_path, monkeypatch, data_folder):
    monkeypatch.chdir(tmp_path)
    shutil.copy(data_folder / "tables" / "Telco-Customer-Churn.csv", tmp_path)
    check_transcripts(ROOT / "README.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
