"""Probabilistic optimum filtering."""

from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.estimate import single_gaussians
from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.arrays import Array, Params
from asr.system.affine import stack_frames
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from compensation.codebook import pruned, restored, sample, soft_labels, stored, train_codebook
from compensation.piecewise import Regression
from compensation.quiet import above_noise, noise_means
from compensation.stereo import StereoStage, sum_pairs, twin_frames


class Pof(StereoStage):
    """Probabilistic optimum filtering (Neumeyer & Weintraub 1994): a filter over time for each region."""

    name = "pof"

    codewords: int = Field(default=128, ge=1, le=512, description="Regions of the feature space.")
    context: int = Field(default=3, ge=0, le=8, description="Frames that a filter reads on each side.")
    quantise: Literal["noisy", "clean"] = Field(
        default="noisy",
        description="Which side of the stereo pairs is clustered into regions. The paper uses clean.",
    )
    noise_aware: bool = Field(
        default=True,
        description="Give the filters the utterance's noise and the speaker's mean, and choose regions by how"
        " the frame and its neighbours stand above the noise.",
    )
    ridge: float = Field(
        default=30.0, ge=0, description="Weight, in frames, of the prior that a filter only adds a bias."
    )

    def view(self, batch: Batch, info: FrameInfo) -> Array:
        """The conditioning vectors: the features from which each frame's region is chosen."""
        return above_noise(batch, info) if self.noise_aware else batch.frames

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        return pruned(soft_labels(restored(params), self.view(batch, info)))

    def regressors(self, batch: Batch, info: FrameInfo) -> Array:
        columns = [stack_frames(batch, self.context)]
        if self.noise_aware:
            mean = batch.frames.sum(axis=0) / max(len(batch.frames), 1)
            columns += [noise_means(batch, info), np.broadcast_to(mean, batch.frames.shape)]
        return np.hstack([*columns, np.ones((len(batch.frames), 1), np.float32)])

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        info = upstream.info
        params = stored(self._codebook(data, upstream))

        def count(noisy: Batch, differences: Array) -> Regression:
            return Regression.of(self.regions(noisy, info, params), self.regressors(noisy, info), differences)

        return params | {"table": sum_pairs(data, upstream, count).solve(self.ridge).astype(np.float32)}

    def _codebook(self, data: Dataset, upstream: Frontend) -> Gmm:
        info, columns = upstream.info, (data.features(upstream), data.clean().features(upstream))

        def rows(noisy: Batch, clean: Batch) -> Array:
            return np.hstack([twin_frames(noisy, clean), self.view(noisy, info)])

        both = sample(data, info.hop_seconds, 2 * self.codewords, rows, *columns)
        clean, view = (np.ascontiguousarray(part) for part in np.hsplit(both, [info.dim]))
        quantised = view if self.quantise == "noisy" else clean
        codebook = train_codebook(quantised, self.codewords, seed=data.context.seed)
        if self.quantise == "noisy":
            return codebook
        cells = single_gaussians(soft_labels(codebook, clean).moments(view), 1.0)
        weights = cells.counts / cells.counts.sum()
        return Gmm(np.array([0, len(weights)]), weights, cells.means, cells.variances, cells.counts)
