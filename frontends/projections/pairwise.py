"""LDA with a weight on each pair of classes, and the weights that follow from distance alone."""

import numpy as np
from pydantic import Field
from scipy.special import erf

from asr.arrays import Array
from asr.errors import AsrError
from frontends.projections.projection import Projection
from frontends.projections.scatter import Classes, leading

MOST_CLASSES = 10_000
TIE_BREAK = 1e-10
"""The share of plain between-class scatter added, to order the directions that no weighted pair decides."""


def distances(classes: Classes) -> Array:
    """(C, C) Mahalanobis distances between class means, at least a thousandth of their median."""
    if len(classes.ids) > MOST_CLASSES:
        raise AsrError(
            f"{len(classes.ids)} classes are over the limit of {MOST_CLASSES} for weighting their pairs;"
            " set classes: monophone_states"
        )
    gram = classes.means @ classes.means.T
    lengths = np.diag(gram)
    apart = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * gram, 0))
    return np.maximum(apart, max(1e-3 * np.median(apart), 1e-12))


def weighted_between(classes: Classes, weights: Array) -> Array:
    """(r, r) the weighted between-class scatter, sum_ij p_i p_j w_ij (z_i - z_j)(z_i - z_j)' / 2.

    It is computed as Z' L Z, where L is a graph Laplacian, to avoid a loop over pairs.
    """
    edges = (weights + weights.T) * np.outer(classes.priors, classes.priors / 2)
    np.fill_diagonal(edges, 0)
    return classes.means.T @ (edges.sum(axis=1)[:, None] * classes.means - edges @ classes.means)


def weighted_directions(classes: Classes, weights: Array, dim: int) -> Array:
    between = weighted_between(classes, weights)
    between /= np.trace(between) or 1
    between += TIE_BREAK * classes.between / (np.trace(classes.between) or 1)
    return leading(between, dim) @ classes.whitener


def apac_weights(apart: Array) -> Array:
    return erf(apart / np.sqrt(8)) / (2 * apart**2)


class Wlda(Projection):
    """LDA with each pair of classes weighted by a negative power of its distance (Li 2000)."""

    name = "wlda"
    power: float = Field(default=2.0, ge=0, le=10, description="A pair's weight is distance^-power.")

    def directions(self, classes: Classes, dim: int) -> Array:
        return weighted_directions(classes, distances(classes) ** -self.power, dim)


class Apac(Projection):
    """LDA in which a pair of classes counts by its accuracy, not by its squared distance (Loog 2001)."""

    name = "apac"

    def directions(self, classes: Classes, dim: int) -> Array:
        return weighted_directions(classes, apac_weights(distances(classes)), dim)
