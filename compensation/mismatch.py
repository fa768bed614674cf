"""The mismatch function y = x + h + r(n - x - h), for clean speech x, a channel h and noise n.

r(u) = C log(1 + exp(C+ u) + 2 a exp(C+ u / 2)), where C maps B log mel powers to S static features and C+ is
its pseudo-inverse. With the phase factor a = 0 powers add, and with a = 1 amplitudes do.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asr.acoustic.gmm import Gmm
from asr.arrays import Array
from asr.errors import AsrError
from asr.system.dataset import Dataset
from asr.system.frames import FrameInfo
from asr.system.frontend import Frontend
from compensation.codebook import sample, train_codebook
from compensation.quiet import log_powers


def clean_codebook(data: Dataset, frontend: Frontend, size: int) -> Gmm:
    """Train a GMM of `size` codewords on the training speech, leaving out augmented copies."""
    clean = data.originals()
    frames = sample(clean, frontend.info.hop_seconds, size, lambda b: b.frames, clean.features(frontend))
    return train_codebook(frames, size, seed=clean.context.seed)


@dataclass(frozen=True, eq=False)
class NoiseModel:
    """One utterance's convolutional channel and Gaussian additive noise, in the feature domain."""

    channel: Array
    """(S,) the channel h."""
    noise: Array
    """(S,) the mean of the noise n."""
    noise_variances: Array
    """(D,) the variances of the noise's statics and of any deltas."""


@dataclass(frozen=True, eq=False)
class Mismatch:
    dct: Array
    phase: float = 0.0

    @classmethod
    def of(cls, info: FrameInfo, stage: str, phase: float = 0.0) -> "Mismatch":
        """The mismatch function for these features. Raises AsrError, naming `stage`, if none applies."""
        if info.normalised:
            raise AsrError(
                f"'{stage}' needs cepstra that are not yet normalised; under frontend, put it before cmn,"
                " cmvn and heq, and under adapt, use `frontend: [mfcc, deltas]`"
            )
        if info.dim != info.static and info.delta_filters is None:
            raise AsrError(f"'{stage}' cannot work on stacked frames; use deltas in place of stack")
        return cls(log_powers(info, stage), phase)

    @cached_property
    def inverse(self) -> Array:
        return np.linalg.pinv(self.dct)

    @cached_property
    def _band_maps(self) -> Array:
        """(B, S S): each band's share of C C+."""
        return np.einsum("ib,bj->bij", self.dct, self.inverse).reshape(len(self.inverse), -1)

    def r(self, u: Array) -> Array:
        ratio = self._amplitude_ratios(u)
        return np.log1p(ratio * (ratio + 2 * self.phase)) @ self.dct.T

    def _amplitude_ratios(self, u: Array) -> Array:
        """(G, B) the ratio of noise to speech amplitude in each mel band, for u = n - x - h, (G, S)."""
        return np.exp(np.minimum(0.5 * u @ self.inverse.T, 300, dtype=np.float64))

    def jacobians(self, u: Array) -> Array:
        """(G, S, S) the Jacobians J = dy/dx, which are C diag(sigmoid(-C+ u)) C+ if a = 0. dy/dn is I - J."""
        ratio = self._amplitude_ratios(u)
        speech_share = (1 + self.phase * ratio) / (1 + ratio * (ratio + 2 * self.phase))
        return (speech_share @ self._band_maps).reshape(len(u), len(self.dct), -1)

    def expand(self, clean: Gmm, noise_model: NoiseModel) -> "Expansion":
        """The Gaussians of noisy speech, by a first-order Taylor series about each clean mean."""
        size, static = len(clean.means), len(self.dct)
        u = noise_model.noise - noise_model.channel - clean.means[:, :static]
        jacobians = self.jacobians(u)
        transposed = jacobians.transpose(0, 2, 1)
        means = clean.means.reshape(size, -1, static) @ transposed
        means[:, 0] = clean.means[:, :static] + noise_model.channel + self.r(u)
        of_speech = (clean.variances.reshape(size, -1, static) @ transposed**2).reshape(size, -1)
        noise_variances = noise_model.noise_variances.reshape(-1, static)
        of_noise = (noise_variances @ (np.eye(static) - transposed) ** 2).reshape(size, -1)
        noisy = replace(clean, means=means.reshape(size, -1), variances=of_speech + of_noise)
        return Expansion(noisy, jacobians, of_noise / noisy.variances)


@dataclass(frozen=True, eq=False)
class Expansion:
    """The VTS-compensated Gaussians, and the Jacobians dy/dx, (G, S, S), at their clean means."""

    noisy: Gmm
    jacobians: Array
    noise_share: Array
    """(G, D) the fraction of each compensated variance that comes from the noise."""
