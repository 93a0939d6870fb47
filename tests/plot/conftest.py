import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure


@pytest.fixture(autouse=True)
def offscreen():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def blobs():
    y = np.repeat([-1, 1], 15)
    return 0.4 * np.random.RandomState(0).normal(size=(30, 2)) + y[:, None], y
