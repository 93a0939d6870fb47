"""Hashed features can leave most columns empty. Their weights are zero, so solvers skip them."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from maxmargin._types import Indices

# With more entries a column than this, passes over X outweigh the work on weights anyway.
_MAX_ENTRIES_PER_COLUMN = 4


def without_empty_columns(X: Any) -> tuple[Any, Indices | slice]:
    """X, or a view of it with only some columns; and which those are."""
    if not sp.issparse(X) or X.nnz > _MAX_ENTRIES_PER_COLUMN * X.shape[1]:
        return X, slice(None)
    is_used = np.zeros(X.shape[1], dtype=bool)
    is_used[X.indices] = is_used[0] = True
    used = is_used.nonzero()[0]
    renumbered = np.empty(X.shape[1], X.indices.dtype)
    renumbered[used] = np.arange(len(used))
    return sp.csr_array((X.data, renumbered[X.indices], X.indptr), (X.shape[0], len(used))), used
