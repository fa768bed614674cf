"""A feature transform built from triangular factors, after Nguyen, Rigazio, Wellekens & Junqua (2002).

A triangular determinant is the product of its diagonal, so the rows of a factor are solved exactly and
all at once.
"""

import numpy as np
from pydantic import Field

from asr.adaptation.fmllr import Fmllr
from asr.adaptation.rows import RowStats, identity, squared
from asr.arrays import Array


def triangular_factor(stats: RowStats, upper: bool) -> Array:
    """The best [A b] whose A is triangular with a positive diagonal."""
    unit = identity(len(stats.linear))
    free = (np.triu if upper else np.tril)(np.ones(unit.shape, bool))
    free[:, -1] = True
    directions, regressions = np.moveaxis(stats.solve(np.stack([unit, stats.linear], axis=2), free), 2, 0)
    e1, e2 = directions.diagonal(), regressions.diagonal()
    diagonal = (e2 + np.sqrt(e2**2 + 4 * e1 * stats.count)) / 2
    return (stats.count / diagonal)[:, None] * directions + regressions


def solve_lu(stats: RowStats, start: Array, factors: int) -> Array:
    """Refine the transform `start`, (D, D+1), by `factors` triangular factors, upper and lower in turn.

    Each factor is optimal given the earlier ones, so the auxiliary function Q never falls.
    """
    matrix = start
    for number in range(factors):
        matrix = triangular_factor(stats.through(squared(matrix)), upper=number % 2 == 0) @ squared(matrix)
    return matrix


class LuFmllr(Fmllr):
    """fMLLR as a product of triangular factors, each in closed form. `prior_frames` makes it Bayesian."""

    name = "lu_fmllr"
    factors: int = Field(
        default=4, ge=1, le=1000, description="Triangular factors in each iteration; 2 give LU."
    )

    def solve_full(self, stats: RowStats, start: Array) -> Array:
        return solve_lu(stats, start, self.factors)
