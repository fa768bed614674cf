"""Pitch features."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from asr.arrays import Array, Params
from asr.system.frames import FrameInfo
from asr.system.source import FeatureSource, Signal, SpectrumStage
from frontends.pitch_tracker import CUTOFF, RATE, Track, candidate_lags, downsample, track

_SCALES = np.array([2, 2, 10])  # Kaldi's, which give the three columns like variances
_LOOK_AHEAD = 0.3  # seconds, in live audio


class Pitch(FeatureSource):
    """Voicing, normalised log pitch and its slope (Ghahremani et al. 2014), as in Kaldi."""

    name = "pitch"
    spectral: ClassVar[bool] = False

    frame_ms: float = Field(default=25.0, ge=5, le=500, description="Length of a frame.")
    hop_ms: float = Field(
        default=10.0, ge=1, le=500, description="Frame step, rounded down to whole samples."
    )
    min_hz: float = Field(default=50.0, ge=20, description="The lowest pitch.")
    max_hz: float = Field(default=400.0, le=CUTOFF, description="The highest pitch.")
    penalty: float = Field(default=0.1, gt=0, description="The cost of a change in pitch; more is smoother.")
    window: float = Field(
        default=1.5, gt=0, description="Seconds around a frame whose mean log pitch is subtracted from it."
    )

    @model_validator(mode="after")
    def _some_range(self) -> Self:
        if self.min_hz >= self.max_hz:
            raise ValueError(f"min_hz ({self.min_hz:g}) must be below max_hz ({self.max_hz:g})")
        return self

    def describe(self, rate: int) -> FrameInfo:
        return FrameInfo("other", 3, 3, rate, _samples_in(self.hop_ms, rate))

    def first_centre(self, rate: int) -> float:
        return self.frame_ms / 2000

    def live_context(self) -> tuple[float, float]:
        return self.window / 2 + 0.25, _LOOK_AHEAD

    def track(self, samples: Array, rate: int) -> Track:
        """The pitch in Hz and the NCCF of each frame of mono samples. The frames are those of mfcc."""
        length, hop = _samples_in(self.frame_ms, rate), _samples_in(self.hop_ms, rate)
        starts = np.arange(0, len(samples) - length + 1, hop) * RATE // rate
        lags = candidate_lags(self.min_hz, self.max_hz)
        return track(downsample(samples, rate), starts, _samples_in(self.frame_ms, RATE), lags, self.penalty)

    def extract(self, signal: Signal, params: Params, filters: Sequence[SpectrumStage], warp: float) -> Array:
        reach = round(self.window / 2 / self.describe(signal.rate).hop_seconds)
        return pitch_features(self.track(signal.samples, signal.rate), reach)


def _samples_in(ms: float, rate: int) -> int:
    return int(rate * ms / 1000 + 1e-6)


def voicing_probability(nccf: Array) -> Array:
    """The paper's fit to the log odds that a frame is voiced, as a probability."""
    c = np.minimum(np.abs(nccf), 1)
    odds = -5.2 + 5.4 * np.exp(7.5 * (c - 1)) + 4.8 * c - 2 * np.exp(-10 * c) + 4.2 * np.exp(20 * (c - 1))
    return 1 / (1 + np.exp(-odds))


def pitch_features(found: Track, reach: int) -> Array:
    """(T, 3) float32. The mean log pitch is over `reach` frames on each side, weighted by their voicing."""
    if not len(found.hz):
        return np.zeros((0, 3), np.float32)
    log_pitch, weights, t = np.log(found.hz), voicing_probability(found.nccf), np.arange(len(found.hz))
    sums = np.zeros((2, len(t) + 1))
    np.cumsum([weights * log_pitch, weights], axis=1, out=sums[:, 1:])
    total, weight = sums[:, np.minimum(t + reach + 1, len(t))] - sums[:, np.maximum(t - reach, 0)]
    voicing = (1.0001 - found.nccf.clip(-1, 1)) ** 0.15 - 1  # nearly Gaussian, and lowest when voiced
    slope = np.correlate(log_pitch[np.arange(-2, len(t) + 2).clip(0, t[-1])], np.arange(-2, 3) / 10)
    features = np.column_stack([voicing, log_pitch - total / weight, slope]) * _SCALES
    features[found.nccf == 0] = 0  # digital silence gives identical frames, which normalisers count as one
    return features.astype(np.float32)
