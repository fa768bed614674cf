"""Feature-space VTS and CDCN, which need only a codebook of clean speech and no stereo data."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from compensation.codebook import restored, soft_labels, stored
from compensation.mismatch import Mismatch, clean_codebook
from compensation.noise_model import VtsOptions, estimate
from compensation.quiet import quietest
from frontends.batched import BatchedStage

SILENCE_SHARE = 0.2
"""CDCN treats the quietest codewords as silence, up to this total mixture weight."""


class BlindStage(BatchedStage, VtsOptions):
    remove_channel: bool = Field(
        default=False,
        description="Subtract each utterance's channel too, for a front-end with no `cmn` after this.",
    )

    def describe(self, info: FrameInfo) -> FrameInfo:
        Mismatch.of(info, self.name)
        if info.dim != info.static:
            raise AsrError(f"'{self.name}' works on static frames; move it before deltas")
        return info

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        return stored(clean_codebook(data, upstream, self.codewords))

    def distortion(
        self, frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch
    ) -> tuple[Array, Array]:
        """Estimate one utterance's channel, (S,), and the offset that noise added to each frame, (T, S)."""
        raise NotImplementedError

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        clean, mismatch = restored(params), Mismatch.of(info, self.name, self.phase)
        out = batch.with_frames(batch.frames.copy())
        for frames in filter(len, out.split()):
            channel, noise = self.distortion(frames, info, clean, mismatch)
            frames -= noise + self.remove_channel * channel
        return out


class FeatureVts(BlindStage):
    """Feature-space vector Taylor series (Moreno 1996): subtracts each frame's expected shift by noise."""

    name = "vts"

    def distortion(
        self, frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch
    ) -> tuple[Array, Array]:
        found = estimate(frames, info, clean, mismatch, self.iterations)
        channel = found.noise_model.channel
        return channel, found.posteriors.expect(
            found.expansion.noisy.means - clean.means - channel, len(frames)
        )


class Cdcn(BlindStage):
    """Codeword-dependent cepstral normalisation (Acero & Stern 1990): `vts` with variances left clean."""

    name = "cdcn"

    def distortion(
        self, frames: Array, info: FrameInfo, clean: Gmm, mismatch: Mismatch
    ) -> tuple[Array, Array]:
        order = np.argsort(info.loudness(clean.means))
        silent = np.isin(
            np.arange(len(order)),
            order[np.cumsum(clean.weights[order]) - clean.weights[order] < SILENCE_SHARE],
        )
        silence = np.average(clean.means[silent], axis=0, weights=clean.weights[silent])
        noise = frames[quietest(info.loudness(frames))].mean(axis=0)
        channel, tried = frames.mean(axis=0) - clean.weights @ clean.means, []
        for _ in range(self.iterations + 1):
            shifts = mismatch.r(noise - channel - clean.means)
            shifts[silent] = noise - channel - silence  # silence has no power of its own
            posteriors = soft_labels(replace(clean, means=clean.means + channel + shifts), frames)
            tried.append((channel, shifts, posteriors))
            moments = posteriors.moments(frames)
            if (count := moments.counts @ silent) >= 1:
                noise = silent @ moments.sums / count
            if (count := moments.counts @ ~silent) >= 1:
                channel = ~silent @ (moments.sums - moments.counts[:, None] * (clean.means + shifts)) / count
        # This is not exact EM, so the last iterate need not be the best.
        channel, shifts, posteriors = max(tried, key=lambda one: one[2].log_likelihood)
        return channel, posteriors.expect(shifts, len(frames))
