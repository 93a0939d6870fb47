"""Every solver's loop ends through the stall watch, so no run of errors may keep it waiting."""

from itertools import cycle, islice

import numpy as np
import pytest

from maxmargin._solvers.stall import StallWatch


@pytest.mark.parametrize(
    "errors", [[1.0], [0.0], [-1e-14], [3e-14, -2e-14, 0.0], [np.nan], [np.inf], [-np.inf]], ids=str
)
def test_errors_that_go_nowhere_are_a_stall(errors):
    watch = StallWatch(patience=5)
    assert any(watch.stalled(error) for error in islice(cycle(errors), 8))


def test_steady_progress_is_no_stall():
    watch = StallWatch(patience=5)
    assert not any(watch.stalled(0.8**step) for step in range(200))
