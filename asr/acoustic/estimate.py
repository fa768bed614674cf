"""Maximum-likelihood updates of mixtures, and their growth by splitting."""

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments
from asr.arrays import Array, offsets_of

FRAMES_TO_KEEP = 3.0
FRAMES_TO_SPLIT = 20.0
VARIANCE_FLOOR = 1e-3
"""As a fraction of the variance of all the frames."""


def pooled(moments: Moments) -> tuple[Array, Array]:
    """The mean and variance of all classes together."""
    count = max(moments.counts.sum(), 1e-10)
    mean = moments.sums.sum(axis=0) / count
    return mean, np.maximum(moments.squares.sum(axis=0) / count - mean**2, 1e-8)


def single_gaussians(moments: Moments, smoothing: float = 0.0) -> Gmm:
    """One Gaussian a class. A class with no frames gets the Gaussian of all the frames."""
    mean, variance = (np.tile(row, (len(moments.counts), 1)) for row in pooled(moments))
    return reestimate(Gmm.single(mean, variance), moments, smoothing)


def reestimate(gmm: Gmm, moments: Moments, smoothing: float = 0.0, prune: bool = False) -> Gmm:
    """One EM update. Gaussians with almost no frames keep their parameters, or go if `prune`.

    `smoothing` adds that many frames of the pdf's average variance to each Gaussian's own.
    """
    counts, starts = moments.counts, gmm.offsets[:-1]
    seen = counts >= FRAMES_TO_KEEP
    safe = np.maximum(counts, 1e-10)[:, None]
    means = moments.sums / safe
    scatter = moments.squares - moments.sums * means
    per_pdf = np.add.reduceat(counts, starts)
    if smoothing:
        everywhere = scatter.sum(axis=0) / max(counts.sum(), 1e-10)
        prior = (np.add.reduceat(scatter, starts) + smoothing * everywhere) / (per_pdf + smoothing)[:, None]
        scatter += smoothing * prior[gmm.pdf]
    variances = np.maximum(scatter / (safe + smoothing), VARIANCE_FLOOR * pooled(moments)[1])
    means[~seen], variances[~seen] = gmm.means[~seen], gmm.variances[~seen]
    visited = per_pdf[gmm.pdf] > 0
    weights = np.where(visited, np.maximum(counts / np.maximum(per_pdf[gmm.pdf], 1e-10), 1e-8), gmm.weights)
    keep = seen | ~np.logical_or.reduceat(seen, starts)[gmm.pdf] | (not prune)
    offsets = offsets_of(np.add.reduceat(keep, starts))
    weights = weights[keep] / np.repeat(np.add.reduceat(weights[keep], offsets[:-1]), np.diff(offsets))
    if keep.all():
        return Gmm(offsets, weights, means, variances, counts)
    return Gmm(offsets, weights, means[keep], variances[keep], counts[keep])


def _allocate(occupancy: Array, total: int, power: float) -> Array:
    """Gaussians for each pdf: in proportion to occupancy^power, as far as its frames allow."""
    limit, share = np.maximum(occupancy // FRAMES_TO_SPLIT, 1), occupancy**power
    low, high = 0.0, float(total)
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if np.clip(np.floor(middle * share), 1, limit).sum() <= total else (low, middle)
        )
    return np.clip(np.floor(low * share), 1, limit)


def split(gmm: Gmm, total: int, power: float = 0.3, seed: int = 0) -> Gmm:
    """Split the heaviest Gaussians, each at most once, towards `total` Gaussians in all."""
    wanted = _allocate(np.add.reduceat(gmm.counts, gmm.offsets[:-1]), total, power) - np.diff(gmm.offsets)
    rank = np.empty(len(gmm.weights), np.int64)
    rank[np.lexsort((-gmm.weights, gmm.pdf))] = np.arange(len(rank)) - gmm.offsets[gmm.pdf]
    chosen = (rank < wanted[gmm.pdf]) & (gmm.counts >= FRAMES_TO_SPLIT)
    if not chosen.any():
        return gmm
    copies = 1 + chosen
    first = offsets_of(copies)[:-1][chosen]
    # Each round of splitting has its own stream of the seed, so that a Gaussian's halves do not split alike.
    signs = np.random.default_rng([len(rank), seed]).choice([-0.2, 0.2], (len(first), gmm.dim))
    shift = signs * np.sqrt(gmm.variances[chosen])
    means = np.repeat(gmm.means, copies, axis=0)
    means[first] += shift
    means[first + 1] -= shift
    weights, counts = np.repeat([gmm.weights / copies, gmm.counts / copies], copies, axis=1)
    offsets = offsets_of(np.add.reduceat(copies, gmm.offsets[:-1]))
    return Gmm(offsets, weights, means, np.repeat(gmm.variances, copies, axis=0), counts)
