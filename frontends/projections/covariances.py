"""Shared parts of the heteroscedastic projections, which give each class its own covariance."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from asr.arrays import Array
from frontends.projections.projection import Projection
from frontends.projections.scatter import Classes, leading

Objective = Callable[[Array], tuple[float, Array]]
"""Maps a matrix to a criterion's value and its gradient."""


class Heteroscedastic(Projection):
    smoothing: float | None = Field(
        default=None,
        ge=0,
        description="Frames of the average covariance added to each class's own. Left out: twice the inputs.",
    )

    def covariance_prior(self, n: int) -> float:
        return 2.0 * n if self.smoothing is None else self.smoothing


class Packed:
    """Class covariances as rows of upper triangles, so that one matrix product serves all the classes."""

    def __init__(self, covariances: Array) -> None:
        self._i, self._j = i, j = np.triu_indices(size := covariances.shape[1])
        self._rows = covariances.reshape(len(covariances), -1).take(i * size + j, axis=1)
        self._twice = 2.0 - (i == j)
        self._places = np.empty((size, size), np.intp)
        self._places[i, j] = self._places[j, i] = np.arange(len(i))

    def variances(self, rows: Array) -> Array:
        """(C, p) the variance a_k S_c a_k' of each class along each of the `rows` a_k."""
        return self._rows @ (rows[:, self._i] * rows[:, self._j] * self._twice).T

    def mixed(self, weights: Array) -> Array:
        """(p, r, r): sum_c weights[c, k] S_c."""
        return (weights.T @ self._rows).take(self._places, axis=1)

    def pulled(self, weights: Array, rows: Array) -> Array:
        """(p, r): sum_c weights[c, k] a_k S_c."""
        return (self.mixed(weights) @ rows[:, :, None])[:, :, 0]


def maximise(objective: Objective, start: Array, steps: int) -> Array:
    from scipy.optimize import minimize

    def loss(flat: Array) -> tuple[float, Array]:
        value, gradient = objective(flat.reshape(start.shape))
        return -value, -gradient.ravel()

    options = {"maxiter": steps, "ftol": 1e-6}
    return minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(start.shape)


def unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def decorrelated(classes: Classes, rows: Array) -> Array:
    """Rows with the same span, in which the within-class scatter is I and the between-class is diagonal."""
    basis = np.linalg.qr(rows.T)[0].T
    return leading(basis @ classes.between @ basis.T, len(rows)) @ basis
