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
from compensation.quiet import quietest

NOISE_SHARE = 0.2
"""The fraction of the frames, quietest first, that gives the initial noise estimate."""
PRIOR_FRAMES = 5.0
"""The weight, in frames, of a prior that damps updates in directions that the utterance says little about."""
HALVINGS = 3


class VtsOptions(Options):
    codewords: int = Field(default=128, ge=1, le=4096, description="Size of the codebook of clean speech.")
    iterations: int = Field(
        default=3, ge=0, le=50, description="Steps that refine the noise and the channel."
    )
    phase: float = Field(
        default=1.0, ge=0, le=5, description="0 takes speech and noise to add as powers, and 1 as amplitudes."
    )


@dataclass(frozen=True, eq=False)
class Estimate:
    noise_model: NoiseModel
    expansion: Expansion
    posteriors: Posteriors
    """The codeword posteriors under the compensated codebook, with the utterance's log-likelihood."""


def estimate(frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch, iterations: int) -> Estimate:
    """Fit a noise model to one utterance's `frames`, (T, D), by maximum likelihood under the `clean` GMM.

    It starts from the quietest frames and takes up to `iterations` Gauss-Newton steps. A step is halved until
    the likelihood rises, and the search ends if it does not.
    """
    clean_variance = clean.weights @ clean.variances

    def at(noise_model: NoiseModel) -> Estimate:
        expansion = mismatch.expand(clean, noise_model)
        return Estimate(noise_model, expansion, soft_labels(expansion.noisy, frames))

    quiet = frames[quietest(info.loudness(frames), NOISE_SHARE)].astype(np.float64)
    variances = (len(quiet) * quiet.var(axis=0) + clean_variance) / (len(quiet) + 1)
    best = at(NoiseModel(_gain(frames, info, clean, mismatch), quiet.mean(axis=0)[: info.static], variances))
    for _ in range(iterations):
        old, moments = best.noise_model, best.posteriors.moments(frames)
        channel, noise = _mean_steps(best.expansion, moments, clean_variance)
        ratios = _variance_ratios(best.expansion, moments)
        for size in 0.5 ** np.arange(HALVINGS):
            variances = np.maximum(old.noise_variances * ratios**size, 0.01 * clean_variance)
            tried = at(NoiseModel(old.channel + size * channel, old.noise + size * noise, variances))
            if tried.posteriors.log_likelihood > best.posteriors.log_likelihood:
                best = tried
                break
        else:
            break
    return best


def _gain(frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch) -> Array:
    """(S,) the initial channel: a flat gain that matches the level of loud frames to that of loud codewords.

    Loud frames are used because noise disturbs them least.
    """
    level = mismatch.inverse.mean(axis=0)
    observed = np.quantile(frames[:, : info.static] @ level, 0.95)
    expected = np.quantile(
        clean.means[:, : info.static] @ level, 0.95, weights=clean.weights, method="inverted_cdf"
    )
    return (observed - expected) * mismatch.dct.sum(axis=1)


def _mean_steps(expansion: Expansion, moments: Moments, clean_variance: Array) -> list[Array]:
    """The Gauss-Newton steps of the channel and of the noise mean, (S,) each.

    They solve (sum n K' V^-1 K) step = sum K' V^-1 (f - n mu), summed over codewords with counts n, frame
    sums f, compensated means mu and variances V, and K = [J, I - J].
    """
    static, seen = expansion.jacobians.shape[1], moments.counts > 1e-3
    jacobians, counts = expansion.jacobians[seen], moments.counts[seen, None]
    means, variances = expansion.noisy.means[seen, :static], expansion.noisy.variances[seen, :static]
    stacked = np.concatenate([jacobians, np.eye(static) - jacobians], axis=2).reshape(-1, 2 * static)
    curvature = stacked.T @ (stacked * (counts / variances).reshape(-1, 1))
    gradient = stacked.T @ ((moments.sums[seen, :static] - counts * means) / variances).ravel()
    return np.split(
        np.linalg.solve(curvature + np.diag(PRIOR_FRAMES / np.tile(clean_variance[:static], 2)), gradient), 2
    )


def _variance_ratios(expansion: Expansion, moments: Moments) -> Array:
    """(D,) factors for the noise variances: the observed over the predicted scatter about the codewords.

    Each codeword is weighted by the share of its variance that comes from the noise.
    """
    noisy, counts, share = expansion.noisy, moments.counts[:, None], expansion.noise_share
    scatter = (moments.squares - 2 * noisy.means * moments.sums + counts * noisy.means**2) / noisy.variances
    return ((share * scatter).sum(axis=0) + PRIOR_FRAMES) / ((share * counts).sum(axis=0) + PRIOR_FRAMES)
