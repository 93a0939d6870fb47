"""A matrix whose rows stay on a GPU. The solvers, and their vectors, stay on the host."""

import numpy as np

from maxmargin._matrices.base import Matrix, dense_rows
from maxmargin._matrices.device_rows import DeviceRows, to_host
from maxmargin._matrices.packed import Packed
from maxmargin._threads import Workers
from maxmargin._types import Array, Floats, Indices

# A sample or band this small is solved on the host, where a product has no launch to wait for.
_MAX_PACKED_ENTRIES = 2**20


class Device(Matrix):
    """`extra` is a few more rows, already in this matrix's coordinates, which stay on the host."""

    on_host = False

    def __init__(
        self,
        rows: DeviceRows,
        centre: Floats,
        constant: float,
        workers: Workers,
        extra: Floats | None = None,
    ) -> None:
        self.centre, self.constant = centre, constant
        self._rows, self._workers = rows, workers
        self._n, self.n_columns = rows.shape[0], rows.shape[1] + 1
        self._extra = np.empty((0, self.n_columns)) if extra is None else extra
        self.n_rows, self.n_entries = self._n + len(self._extra), rows.n_entries

    def matvec(self, theta: Floats) -> Floats:
        return self._scores(theta, self.centre, self._extra)

    def uncentred_scores(self, theta: Floats) -> Floats:
        return self._scores(theta, np.zeros_like(self.centre), self._uncentred_extra())

    def term_sizes(self, theta: Floats) -> Floats:
        extra = np.abs(self._uncentred_extra())
        return self._scores(theta, np.zeros_like(self.centre), extra, of_sizes=True)

    def rmatvec(self, values: Floats) -> Floats:
        return self._column_sums(values, squared=False)

    def gram_diagonal(self, weights: Floats) -> Floats:
        return self._column_sums(weights, squared=True)

    def gram(self, weights: Floats) -> Floats:
        gram = self._extra.T @ (weights[self._n :, None] * self._extra)
        rows, weights = self._rows, weights[: self._n]
        if 2 * np.count_nonzero(weights) < self._n:
            rows, weights = rows[weights.nonzero()[0]], weights[weights > 0.0]
        with rows.current():
            for at, block in rows.blocks(self.centre, densely=True):
                self._workers.check()
                own = rows.put(weights[at])
                gram[:-1, :-1] += to_host((block.T * own) @ block)
                edge = self.constant * to_host(own @ block)
                gram[-1, :-1] += edge
                gram[:-1, -1] += edge
        gram[-1, -1] += self.constant**2 * weights.sum()
        return gram

    def take(self, rows: Indices, extra: Floats | None = None) -> Matrix:
        """Rows of `_extra` must come last, as they do among sorted rows."""
        own, more = rows[rows < self._n], self._extra[rows[rows >= self._n] - self._n]
        more = more if extra is None else np.vstack([more, extra])
        taken = Device(self._rows[own], self.centre, self.constant, self._workers, more)
        return taken._packed() if len(rows) * self.n_columns <= _MAX_PACKED_ENTRIES else taken

    def take_columns(self, columns: Indices) -> Matrix:
        rows, extra = self._rows.columns(columns), self._extra[:, np.append(columns, -1)]
        return Device(rows, self.centre[columns], self.constant, self._workers, extra)

    def toarray(self) -> Floats:
        return self._packed().toarray()

    def kernel_rows(self, scales: Floats | None = None) -> tuple[Array, ...]:
        return dense_rows(self.toarray()[:, :-1], np.zeros_like(self.centre), scales)

    def _packed(self) -> Packed:
        return Packed.of(self._rows.toarray(), self.centre, self.constant, self._extra)

    def _uncentred_extra(self) -> Floats:
        return self._extra + np.append(self.centre, 0.0)

    def _scores(
        self, theta: Floats, centre: Floats, extra: Floats, of_sizes: bool = False
    ) -> Floats:
        self._workers.check()
        scores = self._rows.scores(theta[..., :-1], centre, of_sizes)
        scores += self.constant * theta[..., -1:]
        return np.concatenate([scores, theta @ extra.T], axis=-1) if len(extra) else scores

    def _column_sums(self, values: Floats, squared: bool) -> Floats:
        self._workers.check()
        own, rest = values[..., : self._n], values[..., self._n :]
        last = self.constant ** (1 + squared) * own.sum(axis=-1, keepdims=True)
        sums = np.concatenate([self._rows.column_sums(own, self.centre, squared), last], axis=-1)
        return sums + rest @ self._extra ** (1 + squared)
