"""The Chernoff criterion (Loog and Duin 2004)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.errors import AsrError
from frontends.projections.covariances import Heteroscedastic
from frontends.projections.projection import ClassKind
from frontends.projections.scatter import Classes, leading

MOST_CLASSES = 250
"""Every pair costs an eigendecomposition."""


def _sum_of_logs(values: Array, vectors: Array, weights: Array) -> Array:
    """sum_k weights[k] logm V_k, from the eigendecomposition of each V_k."""
    return ((vectors * (weights[:, None] * np.log(values))[:, None]) @ vectors.transpose(0, 2, 1)).sum(axis=0)


def directed_distances(classes: Classes) -> Array:
    """sum_{i<j} p_i p_j [V^-1/2 d d' V^-1/2 + (logm V - a logm V_i - b logm V_j) / ab].

    Here a = p_i / (p_i + p_j), b = 1 - a, V = a V_i + b V_j and d = z_i - z_j.
    """
    p, z, covariances = classes.priors, classes.means, classes.covariances
    total = -_sum_of_logs(*np.linalg.eigh(covariances), p * (1 + (len(p) - 2) * p))
    for i in range(1, len(p)):
        a = (p[i] / (p[i] + p[:i]))[:, None, None]
        values, vectors = np.linalg.eigh(a * covariances[i] + (1 - a) * covariances[:i])
        scaled = np.einsum("jr,jrk->jk", z[i] - z[:i], vectors) / np.sqrt(values)
        apart = np.einsum("jrk,jk->jr", vectors, scaled)
        total += (apart.T * p[i] * p[:i]) @ apart + _sum_of_logs(values, vectors, (p[i] + p[:i]) ** 2)
    return total


class Chernoff(Heteroscedastic):
    """LDA on Chernoff distances, which also see differences in covariance (Loog and Duin 2004)."""

    name = "chernoff"
    classes: ClassKind = Field(default="phones", description="What the projection tells apart.")
    means_only: ClassVar[bool] = False

    def directions(self, classes: Classes, dim: int) -> Array:
        if len(classes.ids) > MOST_CLASSES:
            raise AsrError(
                f"chernoff: {len(classes.ids)} classes are over its limit of {MOST_CLASSES};"
                " set classes: phones, or use hlda"
            )
        return leading(directed_distances(classes), dim) @ classes.whitener
