"""Values that no fit can use."""

from typing import Any, NoReturn

import numpy as np

from maxmargin._matrices.device_rows import DeviceRows

# Squares of anything larger would come too near the end of float64.
MAX_MAGNITUDE = 1e150


def check_finite(X: Any) -> None:
    from sklearn.utils import assert_all_finite

    if isinstance(X, DeviceRows):
        with np.errstate(all="ignore"):  # any NaN or infinity carries into its column's sum
            X = X.column_sums(np.full(X.shape[0], 1e-200), np.zeros(X.shape[1]), squared=False)
    assert_all_finite(X, input_name="X")


def refuse_values(X: Any) -> NoReturn:
    """For an X that is known to hold something past `MAX_MAGNITUDE`, or NaN."""
    check_finite(X)
    raise ValueError(f"X has a column larger than {MAX_MAGNITUDE:g}. Scale it down.")
