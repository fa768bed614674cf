"""Class statistics, and the whitened space in which every projection is solved.

Axes: C classes, n input dimensions, r of them independent, p kept.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from asr.acoustic.stats import Additive, Posteriors
from asr.arrays import Array, offsets_of
from asr.errors import AsrError
from asr.system.frontend import Frontend

BLOCK = 2048
"""Frames in one product at the frames' own precision. Blocks add up in float64."""
NEGLIGIBLE = 1e-6
"""A variance under this share of the largest is rounding error."""


@dataclass(frozen=True, eq=False)
class ClassStats(Additive):
    counts: Array
    """(C,) frames."""
    masses: Array
    """(C,) frames times the class's weight."""
    sums: Array
    """(C, n)."""
    second: Array
    """(n, n) the weighted sum of x x'."""
    seconds: Array
    """(C, n, n) each class's sum of x x', or empty if not asked for."""

    @classmethod
    def of(cls, frames: Array, labels: Array, weights: Array, covariances: bool = False) -> "ClassStats":
        """Accumulate `frames`, (T, n), by their `labels`, (T,), with class `weights`, (C,).

        Frames labelled -1 are left out. `covariances` asks for each class's own second moments too.
        """
        size, n = len(weights), frames.shape[1]
        used = np.flatnonzero(np.append(weights, 0)[labels] > 0)
        origin = frames[used[:: len(used) // 256 + 1]].mean(axis=0) if len(used) else np.zeros(n)
        counts = np.bincount(labels[used], minlength=size).astype(float)
        if covariances:
            sums, seconds = _class_moments(
                frames, used[np.argsort(labels[used], kind="stable")], counts, origin
            )
            return cls(counts, counts * weights, sums, np.tensordot(weights, seconds, 1), seconds)
        sums, second, roots = np.zeros((size, n)), np.zeros((n, n)), np.sqrt(weights).astype(frames.dtype)
        for start in range(0, len(used), 8 * BLOCK):
            chosen = used[start : start + 8 * BLOCK]
            centred = frames[chosen] - origin
            sums += Posteriors.of_labels(labels[chosen], size).moments(centred).sums
            centred *= roots[labels[chosen], None]
            second += _square(centred)
        second += _shift(weights @ sums, weights @ counts, origin)
        return cls(counts, counts * weights, sums + np.outer(counts, origin), second, np.zeros((0, n, n)))


def _square(frames: Array) -> Array:
    total = np.zeros((frames.shape[1],) * 2)
    for start in range(0, len(frames), BLOCK):
        block = frames[start : start + BLOCK]
        total += block.T @ block
    return total


def _shift(centred_sum: Array, count: float, origin: Array) -> Array:
    """The term that turns sum (x - origin)(x - origin)' into sum x x'.

    Frames are centred on `origin` before they are multiplied, which keeps float32 products accurate.
    """
    half = np.outer(centred_sum + count / 2 * origin.astype(float), origin)
    return half + half.T


def _class_moments(frames: Array, order: Array, counts: Array, origin: Array) -> tuple[Array, Array]:
    """The sums of x and x x' by class, for frame numbers that are sorted by class."""
    n = frames.shape[1]
    sums, seconds = np.zeros((len(counts), n)), np.zeros((len(counts), n, n))
    for c, (start, stop) in enumerate(pairwise(offsets_of(counts).tolist())):
        if stop > start:
            centred = frames[order[start:stop]] - origin
            total = centred.sum(axis=0, dtype=float)
            np.add(_square(centred), _shift(total, counts[c], origin), out=seconds[c])
            sums[c] = total + counts[c] * origin.astype(float)
    return sums, seconds


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes that have frames, in a space where the average class covariance Sw is the identity."""

    ids: Array
    """(C,) their labels."""
    counts: Array
    priors: Array
    means: Array
    """(C, r)."""
    covariances: Array
    """(C, r, r), or empty if not gathered."""
    whitener: Array
    """(r, n): z = whitener (x - centre)."""
    centre: Array
    total: Array
    """(n, n) the covariance St of the input."""
    inputs: Frontend | None = None
    """The front-end whose frames were stacked, if they came from one."""

    @property
    def rank(self) -> int:
        return len(self.whitener)

    @cached_property
    def between(self) -> Array:
        """(r, r) Sb."""
        return (self.means.T * self.priors) @ self.means

    @cached_property
    def spectrum(self) -> Array:
        """The LDA eigenvalues (between-class over within-class variance), largest first."""
        return np.maximum(np.linalg.eigvalsh(self.between)[::-1], 0)


def whiten(stats: ClassStats, smoothing: float = 0.0) -> Classes:
    """Turn the statistics into class means and covariances in the space that whitens Sw.

    Constant and collinear dimensions are dropped. Each class covariance is smoothed with `smoothing` frames
    of Sw, the within-class covariance.
    """
    ids = np.flatnonzero(stats.masses)
    counts, mass = stats.counts[ids], stats.masses.sum()
    if counts.sum() <= len(ids) or not len(ids):
        raise AsrError(
            f"a projection needs more frames than classes; there are {counts.sum():.0f} frames"
            f" in {len(ids)} classes. Give more speech, or use fewer classes"
        )
    priors, means = stats.masses[ids] / mass, stats.sums[ids] / counts[:, None]
    centre = priors @ means
    total = stats.second / mass - np.outer(centre, centre)
    within = stats.second / mass - (means.T * priors) @ means
    covariances = stats.seconds
    if len(covariances):
        covariances = covariances[ids]
        for covariance, count, mean in zip(covariances, counts, means, strict=True):
            covariance += smoothing * within - np.outer(count * mean, mean)
            covariance /= count + smoothing
        within = np.tensordot(priors, covariances, 1)
    basis = _independent(total, centre)
    variances, axes = np.linalg.eigh(basis @ within @ basis.T)
    floored = np.maximum(variances, NEGLIGIBLE)
    whitener = (axes / np.sqrt(floored)).T @ basis
    if len(covariances):
        covariances = whitener @ covariances @ whitener.T
        covariances += np.diag(np.maximum(1 - variances / floored, NEGLIGIBLE))
    return Classes(ids, counts, priors, (means - centre) @ whitener.T, covariances, whitener, centre, total)


def _independent(total: Array, centre: Array) -> Array:
    """(r, n) rows that whiten the dimensions in which the input varies, whatever their units."""
    varies = np.diag(total) > 1e-12 * centre**2
    if not varies.any():
        raise AsrError("a projection needs frames that differ, but all are the same; check the audio")
    scale = np.where(varies, 1 / np.sqrt(np.where(varies, np.diag(total), 1)), 0)
    variances, axes = np.linalg.eigh(total * np.outer(scale, scale))
    keep = variances > NEGLIGIBLE * variances[-1]
    return (axes[:, keep] / np.sqrt(variances[keep])).T * scale


def leading(matrix: Array, count: int) -> Array:
    """The eigenvectors of a symmetric matrix with the largest eigenvalues, as rows."""
    return np.linalg.eigh(matrix)[1].T[::-1][:count]


def complement(rows: Array) -> Array:
    """Orthonormal rows that span what is orthogonal to these independent rows."""
    return np.linalg.qr(rows.T, mode="complete")[0].T[len(rows) :]
