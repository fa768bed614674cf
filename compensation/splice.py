"""SPLICE."""

from pydantic import Field

from asr.acoustic.stats import Posteriors
from asr.arrays import Params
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

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        return regions(restored(params), batch.frames, batch.bounds, self.hard)

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        params = stored(fit_environments(data, upstream, self.environments, self.codewords))
        moments = gap_moments(data, upstream, lambda noisy: self.regions(noisy, upstream.info, params))
        return params | {"table": shrunk_means(moments)}
