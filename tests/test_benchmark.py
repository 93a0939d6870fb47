"""The benchmark judges fairly, and the pages show its saved results. Nothing here is timed."""

import json

import numpy as np
import pytest

from benchmarks import generated, page, race, serving, tables
from benchmarks.contenders import US, Contender, ours
from benchmarks.objective import OBJECTIVES
from benchmarks.problems import Problem
from benchmarks.results import ROOT
from benchmarks.table_commands import run_python
from benchmarks.targets import LARGE


def test_the_pages_are_written_from_the_saved_results():
    parts = json.loads((ROOT / "docs" / "performance.json").read_text())
    assert page.performance(parts) == (ROOT / "docs" / "performance.md").read_text("utf-8")
    assert page.readme(parts) == (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["hinge", "squared_hinge", "logistic", "l1_logistic"])
def test_the_judge_s_objective_is_the_certificate_s(name, classes):
    problem = Problem(*generated.dense(np.arange(60) % classes, columns=4), C=0.5)
    us = ours(OBJECTIVES[name])
    model = us.fit(us.layout(problem), problem.C)
    value = OBJECTIVES[name].value(problem, us.coefficients(model))
    assert value == pytest.approx(model.certificate_.primal, rel=1e-9)


@pytest.fixture
def contest(monkeypatch):
    """A race that we have run in 5 s, and a way to run made-up peers in it."""
    seconds_and_objective = {
        "first": (10, 100.0),
        "sloppy": (1, 110.0),
        "careful": (4, 100.05),
        "slow": (60, 100.0),
    }

    def run_alone(contender, _problem, _objective, cap):
        seconds, objective = seconds_and_objective[contender.name]
        return {"seconds": seconds, "objective": objective} if seconds < cap else {"over": cap}

    monkeypatch.setattr(race, "run_alone", run_alone)
    sloppy = Contender("sloppy", None, tighter=Contender("careful", None))
    peers = [Contender("first", None), sloppy, Contender("slow", None)]
    result = race.Race(10, 2, False, 2, 160)
    result.runs[US] = {"seconds": 5, "objective": 100.0, "status": "optimal", "gap": 0.0}
    return result, lambda **options: list(race.run_peers(result, peers, (None, None), **options))


def test_the_fastest_peer_that_does_the_job_is_the_one_to_beat(contest):
    result, run = contest
    run()
    assert (result.fastest, result.speedup()) == ("careful", 0.8)
    assert result.runs["slow"] == {"over": 8}
    assert "**0.8×, a miss**" in tables.missed_targets({LARGE[0]: result})
    assert "It lost 1" in tables.standing({LARGE[0]: result})


def test_a_race_that_was_cut_short_is_marked_and_resumes(contest):
    result, run = contest
    run(rivals_within=5)
    assert "first †" in tables.lead({LARGE[0]: result})
    run()
    assert "careful |" in tables.lead({LARGE[0]: result})


def test_a_fit_with_no_proof_wins_nothing(contest):
    result, run = contest
    result.runs[US] |= {"seconds": 0.01, "status": "stalled", "gap": 0.01}
    run()
    assert "not certified, a miss" in tables.missed_targets({LARGE[0]: result})
    assert "had ended in 0" in tables.standing({LARGE[0]: result})


def test_only_a_measured_figure_with_a_target_is_judged():
    rows = [("a", 2.0, "x", ">= 3"), ("b", 2.0, " ms", ""), ("c", None, "x", ">= 3")]
    assert tables.costs(rows).splitlines()[2:] == [
        "| a | **2×, a miss** | at least 3 |",
        "| b | 2 ms |  |",
        "| c | not measured | at least 3 |",
    ]


def test_servers_take_turns_and_meet_each_row_once():
    ours, theirs, order = [], [], []

    def server(met):
        return lambda row: (met.append(row), order.append(met is ours))

    serving.median_calls([(server(ours), range(30)), (server(theirs), range(30))])
    assert sorted(ours) == sorted(theirs) == list(range(30))
    assert order[:7] == [True] * 3 + [False] * 3 + [True]


def test_another_source_comes_before_the_installed_package(tmp_path):
    (tmp_path / "maxmargin.py").write_text("print('the other')")
    assert run_python("-c", "import maxmargin", source=tmp_path).printed == "the other"


def test_there_is_no_release_outside_a_checkout(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "ROOT", tmp_path)
    assert serving.released_source(tmp_path) is None
