"""Linear discriminant analysis (Fisher 1936; Rao 1948)."""

import numpy as np
from pydantic import Field

from asr.arrays import Array
from frontends.projections.projection import Projection
from frontends.projections.scatter import Classes, complement, leading


class Lda(Projection):
    """Linear discriminant analysis: the directions with most between-class over within-class variance."""

    name = "lda"
    orthogonal: bool = Field(
        default=False, description="Keep each row orthogonal to those before it (Foley and Sammon 1975)."
    )

    def directions(self, classes: Classes, dim: int) -> Array:
        if not self.orthogonal:
            return leading(classes.between, dim) @ classes.whitener
        rows = np.zeros((0, len(classes.centre)))
        for _ in range(dim):
            free = complement(rows @ classes.whitener.T)
            rows = np.vstack([rows, leading(free @ classes.between @ free.T, 1) @ free @ classes.whitener])
        return rows
