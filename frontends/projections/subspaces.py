"""Comparing the subspaces that projections keep."""

import numpy as np

from asr.arrays import Array
from frontends.projections.scatter import Classes, leading


def canonical_correlations(a: Array, b: Array, covariance: Array) -> Array:
    """Between a x and b x, for x of this covariance, largest first (Hotelling 1936).

    They are all 1 if one set of features is a linear function of the other.
    """
    a, b = _whitened(a, covariance), _whitened(b, covariance)
    return np.minimum(np.linalg.svd(a @ covariance @ b.T, compute_uv=False), 1.0)


def correlations_with_lda(classes: Classes, rows: Array) -> Array:
    """Against LDA of the same classes to as many dimensions, or to all that the class means span."""
    lda = leading(classes.between, min(len(rows), len(classes.ids) - 1)) @ classes.whitener
    return canonical_correlations(rows, lda, classes.total)


def kept_means(classes: Classes, rows: Array) -> Array:
    """(C, p) the projected class means, in units of the within-class deviation there."""
    basis = np.linalg.qr(np.linalg.lstsq(classes.whitener.T, rows.T)[0])[0]
    return classes.means @ basis


def _whitened(rows: Array, covariance: Array) -> Array:
    """Rows with the same span, whose outputs are uncorrelated and of unit variance."""
    rows = rows / np.sqrt((rows @ covariance * rows).sum(axis=1, keepdims=True))
    variances, axes = np.linalg.eigh(rows @ covariance @ rows.T)
    kept = variances > 1e-12
    return (axes[:, kept] / np.sqrt(variances[kept])).T @ rows
