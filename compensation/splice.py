"""SPLICE."""

from pydantic import Field

from asr.acoustic.stats import Posteriors
from asr.arrays import Array, Params
from asr.system.context import stack_frames
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from compensation.codebook import fit_environments, regions, restored, stored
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
    context: int = Field(
        default=0, ge=0, le=10, description="Frames on each side whose mean helps to choose the region."
    )

    def view(self, batch: Batch) -> Array:
        if not self.context:
            return batch.frames
        count, dim = batch.frames.shape
        return stack_frames(batch, self.context).reshape(count, 2 * self.context + 1, dim).mean(axis=1)

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        return regions(restored(params), self.view(batch), batch.bounds, self.hard)

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        params = stored(fit_environments(data, upstream, self.environments, self.codewords, self.view))
        moments = gap_moments(data, upstream, lambda noisy: self.regions(noisy, upstream.info, params))
        return params | {"table": shrunk_means(moments)}
