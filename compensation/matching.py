"""Stochastic matching (Sankar & Lee 1996). Every formula is for one dimension, with sums over Gaussians."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments
from asr.acoustic.tying import GARBAGE_ID
from asr.adaptation.adapter import SpeakerAdapter
from asr.arrays import Array, Params
from asr.system.adaptation_data import AdaptationData
from asr.system.system import System

FEWEST_FRAMES = 20
EM_ITERATIONS = 20


def fixed_bias(gmm: Gmm, moments: Moments, chosen: Array | slice = slice(None)) -> Array:
    """(D,) the maximum-likelihood bias b in x = y - b, from the statistics of the chosen Gaussians."""
    counts, variances = moments.counts[chosen, None], gmm.variances[chosen]
    residuals = moments.sums[chosen] - counts * gmm.means[chosen]
    return (residuals / variances).sum(axis=0) / (counts / variances).sum(axis=0)


def scale_and_bias(gmm: Gmm, moments: Moments) -> tuple[Array, Array]:
    """The maximum-likelihood scale a and bias b in x = a y + b, (D,) each, with the Jacobian included."""
    weights, sums = moments.counts[:, None] / gmm.variances, moments.sums / gmm.variances
    total = weights.sum(axis=0)
    mean_y, mean_mu = sums.sum(axis=0) / total, (weights * gmm.means).sum(axis=0) / total
    syy = np.maximum((moments.squares / gmm.variances).sum(axis=0) - total * mean_y**2, 1e-6)
    sym = (sums * gmm.means).sum(axis=0) - total * mean_y * mean_mu
    scale = (sym + np.sqrt(sym**2 + 4 * moments.counts.sum() * syy)) / (2 * syy)
    return scale, mean_mu - scale * mean_y


def random_bias(gmm: Gmm, moments: Moments, iterations: int = EM_ITERATIONS) -> tuple[Array, Array]:
    """The mean and variance of a Gaussian bias, by EM."""
    seen = moments.counts > 0
    counts, means, variances = moments.counts[seen, None], gmm.means[seen], gmm.variances[seen]
    sums, squares, total = moments.sums[seen], moments.squares[seen], counts.sum()
    mean, variance = fixed_bias(gmm, moments), 0.1 * variances.mean(axis=0)
    for _ in range(iterations):
        gain, centres = variance / (variance + variances), means + mean
        step = (gain * (sums - counts * centres)).sum(axis=0) / total
        scatter = squares - 2 * centres * sums + counts * centres**2
        variance = (gain**2 * scatter + counts * gain * variances).sum(axis=0) / total - step**2
        mean = mean + step
    return mean, variance


class StochasticMatching(SpeakerAdapter):
    """Stochastic matching (Sankar & Lee 1996): fits a bias to the hypotheses. List it again to alternate."""

    name = "stochastic_matching"

    form: Literal["bias", "state_bias", "scale", "model"] = Field(
        default="scale",
        description="In feature space: one bias, one each for speech and silence, or a scale and a bias."
        " In model space: a bias with a variance. Only a scale undoes the narrowing that noise causes.",
    )

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        moments = data.posteriors(system, silence_weight=1.0).moments(data.frames(system))
        if moments.counts.sum() < FEWEST_FRAMES:
            return system
        gmm = system.model.gmm
        return system.with_gmm(
            self.matched(gmm, moments, system.model.tying.pdf_phone[gmm.pdf] <= GARBAGE_ID)
        )

    def matched(self, gmm: Gmm, moments: Moments, silent: Array) -> Gmm:
        """The compensated GMM. A feature-space transform is applied as its inverse to the Gaussians.

        That gives the same likelihoods as transforming the features would.
        """
        if self.form == "scale":
            scale, bias = scale_and_bias(gmm, moments)
            return replace(gmm, means=(gmm.means - bias) / scale, variances=gmm.variances / scale**2)
        if self.form == "model":
            mean, variance = random_bias(gmm, moments)
            return replace(gmm, means=gmm.means + mean, variances=gmm.variances + variance)
        means = gmm.means + fixed_bias(gmm, moments)
        for group in (silent, ~silent) if self.form == "state_bias" else ():
            if moments.counts[group].sum() >= FEWEST_FRAMES:
                means[group] = gmm.means[group] + fixed_bias(gmm, moments, group)
        return replace(gmm, means=means)
