"""Canonical variates with unequal covariances (Campbell 1984)."""

from functools import partial

import numpy as np
from pydantic import Field

from asr.arrays import Array
from frontends.projections.covariances import Heteroscedastic, Packed, maximise, unit
from frontends.projections.scatter import Classes, complement, leading


def criterion(classes: Classes, packed: Packed, free: Array, coordinates: Array) -> tuple[float, Array]:
    """Campbell's criterion for one direction a = coordinates @ free, and its gradient in `coordinates`.

    It is sum_c p_c (a m_c - u)^2 / v_c, for classes with priors p_c, means m_c and covariances S_c. Here v_c
    = a S_c a', and u is the mean of a m_c weighted by p_c / v_c.
    """
    row = coordinates @ free
    variances, means = packed.variances(row)[:, 0], classes.means @ row[0]
    weights = classes.priors / variances
    offsets = means - weights @ means / weights.sum()
    spread = packed.pulled((weights * offsets**2 / variances)[:, None], row)
    return weights @ offsets**2, 2 * (weights * offsets @ classes.means - spread) @ free.T


class Campbell(Heteroscedastic):
    """LDA in which each class mean counts by its own precision along the direction (Campbell 1984)."""

    name = "campbell"
    steps: int = Field(default=10, ge=1, le=10_000, description="Most L-BFGS iterations for each row.")

    def directions(self, classes: Classes, dim: int) -> Array:
        packed, rows = Packed(classes.covariances), np.zeros((0, classes.rank))
        for _ in range(dim):
            free = complement(rows)
            start = leading(free @ classes.between @ free.T, 1)
            best = maximise(partial(criterion, classes, packed, free), start, self.steps)
            rows = np.vstack([rows, unit(best @ free)])
        return rows @ classes.whitener
