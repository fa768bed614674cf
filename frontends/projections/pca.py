"""Principal component analysis."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from asr.arrays import Array
from frontends.projections.projection import Projection
from frontends.projections.scatter import Classes, leading


class Pca(Projection):
    """Principal component analysis: the directions of most variance, whatever the classes."""

    name = "pca"
    unit_variance: bool = Field(default=False, description="Scale each output to variance 1.")
    means_only: ClassVar[bool] = False

    def directions(self, classes: Classes, dim: int) -> Array:
        rows = leading(classes.total, dim)
        if self.unit_variance:
            return rows / np.sqrt((rows @ classes.total * rows).sum(axis=1, keepdims=True))
        return rows
