"""Estimating an utterance's noise and channel from its frames and a clean codebook, with no transcript."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments, Posteriors
from asr.arrays import Array
from asr.system.frames import FrameInfo
from asr.system.stage import Options
from compensation.codebook import soft_labels
from compensation.mismatch import Expansion, Mismatch, NoiseModel
from compensation.quiet import loudness, quietest

NOISE_SHARE = 0.2
"""Of the frames, the quietest, from which the noise is first measured."""
PRIOR_FRAMES = 5.0
"""They hold a step back in the directions that the utterance does not show."""
HALVINGS = 3


class VtsOptions(Options):
    codewords: int = Field(default=128, ge=1, le=4096, description="In the codebook of clean speech.")
    iterations: int = Field(
        default=3, ge=0, le=50, description="Steps that refine the noise and the channel."
    )
    phase: float = Field(
        default=1.0, ge=0, le=5, description="0 takes speech and noise to add as powers, and 1 as amplitudes."
    )


@dataclass(frozen=True, eq=False)
class Estimate:
    surroundings: NoiseModel
    expansion: Expansion
    posteriors: Posteriors
    """Of the codewords, with the utterance's log-likelihood."""


def estimate(frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch, iterations: int) -> Estimate:
    """Gauss-Newton steps, each halved until the likelihood rises."""
    spread = clean.weights @ clean.variances

    def at(around: NoiseModel) -> Estimate:
        expansion = mismatch.expand(clean, around)
        return Estimate(around, expansion, soft_labels(expansion.noisy, frames))

    quiet = frames[quietest(loudness(frames, info), NOISE_SHARE)].astype(np.float64)
    variances = (len(quiet) * quiet.var(axis=0) + spread) / (len(quiet) + 1)
    best = at(NoiseModel(_gain(frames, info, clean, mismatch), quiet.mean(axis=0)[: info.static], variances))
    for _ in range(iterations):
        old, moments = best.surroundings, best.posteriors.moments(frames)
        channel, noise = _mean_steps(best.expansion, moments, spread)
        ratios = _variance_ratios(best.expansion, moments)
        for size in 0.5 ** np.arange(HALVINGS):
            variances = np.maximum(old.noise_variances * ratios**size, 0.01 * spread)
            tried = at(NoiseModel(old.channel + size * channel, old.noise + size * noise, variances))
            if tried.posteriors.log_likelihood > best.posteriors.log_likelihood:
                best = tried
                break
        else:
            break
    return best


def _gain(frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch) -> Array:
    """The flat channel that matches the loud frames with the loud codewords, which noise disturbs least."""
    level = mismatch.inverse.mean(axis=0)
    heard = np.quantile(frames[:, : info.static] @ level, 0.95)
    known = np.quantile(
        clean.means[:, : info.static] @ level, 0.95, weights=clean.weights, method="inverted_cdf"
    )
    return (heard - known) * mismatch.dct.sum(axis=1)


def _mean_steps(expansion: Expansion, moments: Moments, spread: Array) -> list[Array]:
    """For the channel and the noise: (sum n K' V^-1 K) step = sum K' V^-1 (f - n mu), with K = [J, I - J]."""
    static, seen = expansion.jacobians.shape[1], moments.counts > 1e-3
    jacobians, counts = expansion.jacobians[seen], moments.counts[seen, None]
    means, variances = expansion.noisy.means[seen, :static], expansion.noisy.variances[seen, :static]
    slopes = np.concatenate([jacobians, np.eye(static) - jacobians], axis=2).reshape(-1, 2 * static)
    curvature = slopes.T @ (slopes * (counts / variances).reshape(-1, 1))
    gradient = slopes.T @ ((moments.sums[seen, :static] - counts * means) / variances).ravel()
    return np.split(
        np.linalg.solve(curvature + np.diag(PRIOR_FRAMES / np.tile(spread[:static], 2)), gradient), 2
    )


def _variance_ratios(expansion: Expansion, moments: Moments) -> Array:
    """(D,) the scatter seen over that predicted, where the prediction comes from the noise."""
    noisy, counts, share = expansion.noisy, moments.counts[:, None], expansion.noise_share
    scatter = (moments.squares - 2 * noisy.means * moments.sums + counts * noisy.means**2) / noisy.variances
    return ((share * scatter).sum(axis=0) + PRIOR_FRAMES) / ((share * counts).sum(axis=0) + PRIOR_FRAMES)
