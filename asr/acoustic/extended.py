"""The extended Baum-Welch update, for discriminative training."""

from dataclasses import replace

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments


def extended_baum_welch(
    gmm: Gmm, numerator: Moments, denominator: Moments, tau: float, step: float = 2.0
) -> Gmm:
    """New means and variances, with `tau` frames of the old model added to the numerator (I-smoothing).

    Each Gaussian's constant D is the larger of `step` times its denominator count and twice the least
    value that keeps its variances positive.
    """
    mean, variance = gmm.means, gmm.variances
    # With statistics centred on the old mean,
    # the new variance is (second + D v)/(count + D) - (first/(count + D))^2.
    count = (numerator.counts - denominator.counts)[:, None]
    sums = numerator.sums - denominator.sums
    first = sums - count * mean
    second = numerator.squares - denominator.squares - (sums + first) * mean + tau * variance
    count = count + tau
    linear, constant = second / variance + count, (second * count - first**2) / variance
    least = ((np.sqrt(np.maximum(linear**2 - 4 * constant, 0)) - linear) / 2).max(axis=1)
    weight = np.maximum(np.maximum(step * denominator.counts, 2 * least), 1e-6)[:, None]
    shift = first / (count + weight)
    return replace(
        gmm, means=mean + shift, variances=(second + weight * variance) / (count + weight) - shift**2
    )
