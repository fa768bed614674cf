"""Maximum a posteriori estimation of each Gaussian (Gauvain & Lee 1994)."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Moments
from asr.adaptation.adapter import SpeakerAdapter
from asr.arrays import Params
from asr.system.adaptation_data import AdaptationData
from asr.system.system import System

VARIANCE_FLOOR = 0.1
"""As a fraction of the unadapted variance."""


class Map(SpeakerAdapter):
    """MAP adaptation (Gauvain & Lee 1994). Unseen Gaussians stay put, so it needs minutes of speech."""

    name = "map"
    prior_frames: float = Field(default=10.0, gt=0, description="The prior's weight (tau), in frames.")
    variances: bool = Field(default=False, description="Adapt the variances too.")
    weights: bool = Field(default=False, description="Adapt the mixture weights too.")
    silence_weight: float = Field(default=0.0, ge=0, le=1, description="What a frame of silence counts for.")

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        moments = data.posteriors(system, self.silence_weight).moments(data.frames(system))
        return system.with_gmm(self.update(system.model.gmm, moments)) if moments.counts.any() else system

    def update(self, gmm: Gmm, moments: Moments) -> Gmm:
        tau, total = self.prior_frames, self.prior_frames + moments.counts[:, None]
        new = replace(gmm, means=(tau * gmm.means + moments.sums) / total)
        if self.variances:
            squares = (tau * (gmm.variances + gmm.means**2) + moments.squares) / total
            new = replace(new, variances=np.maximum(squares - new.means**2, VARIANCE_FLOOR * gmm.variances))
        if self.weights:
            mass, seen = (
                np.add.reduceat(v, gmm.offsets[:-1])[gmm.pdf] for v in (gmm.weights, moments.counts)
            )
            new = replace(new, weights=(tau * gmm.weights + mass * moments.counts) / (tau + seen))
        return new
