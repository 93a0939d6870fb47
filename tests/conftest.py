import gc
import os
import signal
import sys
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("referee", "crammer_singer_referee", "command_line", "partitions")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Idle threads sleep. By default they spin, on the core that another process of tests needs.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Or the collector keeps walking the libraries and the collected tests.
gc.set_threshold(50_000)

if version("scikit-learn").startswith("1.6."):  # its checks refuse to load without this variable
    import_module("sklearn")  # and so SciPy, which must not see it
    with mock.patch.dict(os.environ, SCIPY_ARRAY_API="1"):
        import_module("sklearn.utils._testing")

DATA = Path(os.environ.get("MAXMARGIN_DATA", Path(__file__).parents[2] / "shared" / "data"))


def pytest_collection_finish():
    gc.freeze()


# A new Python may have no wheel of these. A file or a test that imports a missing one is skipped.
OPTIONAL = {
    "autograd",
    "clarabel",
    "dask",
    "distributed",
    "duckdb",
    "onnx",
    "onnxruntime",
    "pyarrow",
    "sparse",
    "sqlglot",
    "statsmodels",
}


@contextmanager
def skipping_without_extras():
    try:
        yield
    except (ImportError, pytest.Collector.CollectError) as error:
        for cause in error, error.__cause__:
            if isinstance(cause, ModuleNotFoundError) and cause.name in OPTIONAL:
                pytest.skip(f"needs {cause.name}", allow_module_level=True)
        raise


class Module(pytest.Module):
    def collect(self):
        with skipping_without_extras():
            return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with skipping_without_extras():
        return (yield)


pytest_runtest_setup = pytest_runtest_call


def process_state():
    dask = sys.modules.get("dask")
    return {
        "thread limits": {name: os.environ[name] for name in os.environ if "THREADS" in name},
        "folder": Path.cwd(),
        "collector": (gc.isenabled(), gc.get_threshold()),
        "Ctrl-C": signal.getsignal(signal.SIGINT),
        "Dask's scheduler": dask and dask.config.get("scheduler", None),
    }


@pytest.fixture(autouse=True)
def _leaves_no_trace():
    """A leak fails the test that made it, rather than whichever runs next."""
    before = process_state()
    yield
    assert process_state() == before


@pytest.fixture(scope="session")
def data_folder():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; MAXMARGIN_DATA names their folder")
    return DATA


@pytest.fixture(scope="module")
def cluster():
    """A client of two worker processes on the loopback interface. It is not Dask's default."""
    import dask
    from distributed import Client, LocalCluster
    from distributed.utils import get_mp_context

    method = "forkserver" if sys.platform == "linux" else "spawn"
    # With no dashboard address, the scheduler would serve HTTP on every interface.
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with dask.config.set({"distributed.worker.multiprocessing-method": method}):
        # Import once for all workers, rather than for seconds in each.
        get_mp_context().set_forkserver_preload(
            ["distributed", "dask.array", "maxmargin._estimators.svm"]
        )
        with mock.patch.dict(os.environ):  # starting a worker sets thread limits here too
            local = LocalCluster(n_workers=2, threads_per_worker=1, **options)
        with local, Client(local, set_as_default=False) as client:
            yield client
