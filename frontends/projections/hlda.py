"""Heteroscedastic LDA (Kumar 1998; Gales 1999)."""

from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

import numpy as np
from pydantic import Field

from asr.arrays import Array
from frontends.projections.covariances import Heteroscedastic, Packed, unit
from frontends.projections.determinant import sweep
from frontends.projections.hda import Covariance, climb
from frontends.projections.scatter import Classes, leading

CONVERGED = 1e-6
"""Iteration stops when the log-likelihood per frame gains less than this."""


def diagonal_sweeps(classes: Classes, dim: int) -> Iterator[tuple[float, Array]]:
    """Yield the log-likelihood and the square transform: first LDA's, then after each row-by-row update.

    Along the first `dim` rows each class has its own mean and variance. Along the other, nuisance, rows all
    classes share one Gaussian.
    """
    packed, total = Packed(classes.covariances), np.eye(classes.rank) + classes.between
    matrix, total_inverse, last = leading(classes.between, classes.rank), np.linalg.inv(total), -np.inf
    while True:
        own, shared = packed.variances(matrix[:dim]), (matrix[dim:] @ total * matrix[dim:]).sum(axis=1)
        value = (
            np.linalg.slogdet(matrix)[1] - ((classes.priors @ np.log(own)).sum() + np.log(shared).sum()) / 2
        )
        yield value, matrix
        if value - last < CONVERGED:
            return
        inverses = np.linalg.inv(packed.mixed(classes.priors[:, None] / own))
        matrix, last = sweep(matrix, [*inverses, *(variance * total_inverse for variance in shared)]), value


class Hlda(Heteroscedastic):
    """The likeliest projection if classes differ, in mean or covariance, only in the kept dimensions."""

    name = "hlda"
    covariance: Covariance = Field(default="diagonal", description="Of each class. Follow full with mllt.")
    steps: int = Field(default=40, ge=1, le=10_000, description="Most sweeps, or L-BFGS iterations if full.")
    means_only: ClassVar[bool] = False

    def directions(self, classes: Classes, dim: int) -> Array:
        if self.covariance == "full":  # with optimal nuisance rows, this is HDA with St in place of Sb
            return climb(classes, np.eye(classes.rank) + classes.between, 0.0, "full", dim, self.steps)
        *_, (_, matrix) = islice(diagonal_sweeps(classes, dim), self.steps + 1)
        return unit(matrix[:dim]) @ classes.whitener
