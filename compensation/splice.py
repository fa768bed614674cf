"""SPLICE."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from asr.acoustic.stats import Posteriors
from asr.arrays import Array, Params
from asr.system.affine import stack_frames
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from compensation.codebook import fit_environments, regions, restored, stored
from compensation.quiet import above_noise
from compensation.stereo import StereoStage, gap_moments, shrunk_means


class Splice(StereoStage):
    """SPLICE (Deng 2000): a correction for each region of the noisy frames, learnt from stereo pairs."""

    name = "splice"

    codewords: int = Field(default=256, ge=1, le=4096, description="Regions in each environment.")
    environments: int = Field(
        default=8,
        ge=1,
        le=64,
        description="Clusters of noise. An utterance uses the likeliest one's codebook.",
    )
    hard: bool = Field(default=False, description="Use the likeliest region's correction, and not the mean.")
    noise_aware: bool = Field(
        default=True, description="Choose regions by how the frame and its neighbours stand above the noise."
    )
    smoothing: int = Field(
        default=1, ge=0, le=20, description="Frames on each side that corrections are averaged over."
    )
    formerly: ClassVar[Mapping[str, Any]] = {"noise_aware": False, "smoothing": 0}

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        view = above_noise(batch, info) if self.noise_aware else batch.frames
        return regions(restored(params), view, batch.bounds, self.hard)

    def corrections(self, batch: Batch, info: FrameInfo, params: Params) -> Array:
        found = super().corrections(batch, info, params)
        taps = np.bartlett(2 * self.smoothing + 3)[1:-1].astype(np.float32)
        near = stack_frames(batch.with_frames(found), self.smoothing)
        return (taps / taps.sum()) @ near.reshape(len(found), len(taps), info.dim)

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        view = partial(above_noise, info=upstream.info) if self.noise_aware else None
        params = stored(fit_environments(data, upstream, self.environments, self.codewords, view=view))
        moments = gap_moments(data, upstream, lambda noisy: self.regions(noisy, upstream.info, params))
        return params | {"table": shrunk_means(moments)}
