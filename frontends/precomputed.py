"""Features that another tool has computed."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.corpus.stored import read_features
from asr.errors import AsrError
from asr.system.frames import FrameInfo
from asr.system.source import FeatureSource, Signal, SpectrumStage


class Precomputed(FeatureSource):
    """Reads the frames that a Kaldi directory's feats.scp lists, from Kaldi, HTK or numpy files."""

    name = "precomputed"
    reads_audio = False

    dim: int = Field(default=13, ge=1, le=10_000, description="Columns in a frame.")
    hop_ms: float = Field(default=10.0, ge=0.5, le=500, description="Frame step.")
    kind: Literal["cepstra", "log_mel"] = Field(
        default="cepstra",
        description="A flat start takes loudness from the first column of cepstra, or the mean of log_mel.",
    )

    def describe(self, rate: int) -> FrameInfo:
        return FrameInfo(self.kind, self.dim, self.dim, rate, max(1, round(rate * self.hop_ms / 1000)))

    def extract(self, signal: Signal, params: Params, filters: Sequence[SpectrumStage], warp: float) -> Array:
        if (utterance := signal.utterance) is None:
            raise AsrError(
                "the front-end is 'precomputed', so it cannot take audio; give a corpus with feats.scp"
            )
        place = f"{utterance.origin}: '{utterance.id}'"
        if utterance.features is None:
            raise AsrError(f"{place} has no precomputed features; list them in a Kaldi directory's feats.scp")
        if utterance.effects:
            raise AsrError(
                f"{place} cannot be augmented, since its features are precomputed; remove 'augment'"
            )
        frames = read_features(utterance.features)
        if not len(frames):
            return np.zeros((0, self.dim), np.float32)
        if (found := frames.shape[1]) != self.dim:
            raise AsrError(
                f"{place} has {found} columns, not {self.dim}; write `precomputed: {{dim: {found}}}`"
            )
        return frames
