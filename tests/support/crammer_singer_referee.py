"""Two judges of a Crammer-Singer fit that share no code with it: Clarabel, and weak duality."""

import clarabel
import numpy as np
import scipy.sparse as sp
from conic import _solve


def with_constant(X, value):
    column = np.full((X.shape[0], 1), float(value))
    return sp.hstack([X, column], format="csr") if sp.issparse(X) else np.hstack([X, column])


def clarabel_objective(X, y, c, free_intercept):
    """Row i's loss is t_i, with t_i + own score - score_ik >= 1 for each rival k, and t_i >= 0."""
    A = with_constant(X, 1) if free_intercept else X
    n, classes = len(y), y.max() + 1
    contrasts = np.eye(classes)[y][:, None] - np.eye(classes)
    margins = np.einsum("iks,ij->iksj", contrasts, A).reshape(n * classes, -1)
    rows = np.c_[margins, np.repeat(np.eye(n), classes, axis=0)]
    ridge = np.tile(np.arange(A.shape[1]) < X.shape[1], classes).astype(float)
    return _solve(
        np.r_[ridge, np.zeros(n)],
        np.r_[np.zeros(len(ridge)), c],
        rows,
        (np.eye(classes)[y] - 1).ravel(),
        [clarabel.NonnegativeConeT(n * classes)],
    )[0]


def assert_optimal(model, X, y, weights=None):
    """`dual_coef_` is feasible, and proves the fit's `tol`. Returns the gap."""
    own = np.asarray(y)[:, None] == model.classes_
    c = model.C * (np.ones(len(own)) if weights is None else weights)
    scores = X @ model.coef_.T + model.intercept_
    losses = (scores - scores[own][:, None] + ~own).max(axis=1)
    primal = np.sum(model.coef_**2) / 2 + c @ losses

    signed = np.zeros(own.shape)
    signed[model.support_] = model.dual_coef_.T
    assert (signed[~own] <= 0).all()
    assert (signed[own] <= c * (1 + 1e-14)).all()
    assert (np.abs(signed.sum(axis=1)) <= 1e-14 * signed[own]).all()
    if model.intercept_scaling:
        primal += np.sum((model.intercept_ / model.intercept_scaling) ** 2) / 2
        X = with_constant(X, model.intercept_scaling)
    elif model.fit_intercept:
        assert (np.abs(signed.sum(axis=0)) <= 1e-12 * np.abs(signed).sum()).all()
        X = X if sp.issparse(X) else X - X.mean(axis=0)  # changes only the rounding
    else:
        assert not model.intercept_.any()
    dual = signed[own].sum() - np.sum((X.T @ signed) ** 2) / 2

    assert model.certificate_.status == "optimal"
    assert abs(model.certificate_.primal - primal) <= model.tol * primal
    assert abs(primal - dual) <= model.tol * primal
    return (primal - dual) / primal
