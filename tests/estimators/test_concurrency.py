"""Threads and forks change neither the answer nor the rest of the process."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from problems import LOSSES, classifier, every_loss, noisy, sparse_text
from threadpoolctl import threadpool_info, threadpool_limits

from maxmargin import LinearSVM, NotSeparableError

# Each is large enough for a fit to share it out among threads.
PROBLEMS = {
    "dense": lambda: noisy(30_000, 30),
    "sparse": lambda: sparse_text(12_000, 6000, per_row=40),
    "classes": lambda: noisy(500, 10, classes=4),
}
TASKS = [("dense", "hinge"), ("sparse", "hinge"), *(("classes", loss) for loss in LOSSES)]


def objective(task, n_jobs=2):
    problem, loss = task
    return classifier(loss, n_jobs=n_jobs).fit(*PROBLEMS[problem]()).certificate_.primal


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.fixture(scope="module")
def expected():
    return pytest.approx([objective(task) for task in TASKS], rel=1e-6)


@every_loss
@pytest.mark.parametrize("problem", PROBLEMS)
def test_thread_count(problem, loss):
    task = problem, loss
    assert objective(task, n_jobs=3) == pytest.approx(objective(task, n_jobs=1), rel=1e-6)


def test_simultaneous_fits_in_threads(expected):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(len(TASKS)) as pool:
        before = blas_threads()
        assert list(pool.map(objective, TASKS)) == expected
        assert blas_threads() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_workers_forked_while_a_fit_runs(expected):
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(objective, TASKS[1])
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(objective, TASKS).get(timeout=120) == expected
        running.result()


def test_a_fit_that_fails_gives_blas_its_threads_back():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        with pytest.raises(NotSeparableError):
            LinearSVM(C=float("inf"), n_jobs=2).fit(*noisy(classes=3))
        assert blas_threads() == before


def test_the_default_keeps_within_threadpoolctl_limits(monkeypatch):
    submitted, submit = [], ThreadPoolExecutor.submit
    monkeypatch.setattr(ThreadPoolExecutor, "submit", lambda *a: submitted.append(a) or submit(*a))
    with threadpool_limits(1):
        objective(("dense", "hinge"), n_jobs=None)
    assert not submitted
    objective(("dense", "hinge"), n_jobs=2)
    assert submitted
