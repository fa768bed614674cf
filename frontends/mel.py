"""Banks of filters, triangular mel ones above all, with a frequency warp for vocal tract length."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.errors import AsrError
from asr.system.frames import Spectrum
from frontends.spectrum import TINY, PowerStage

Scale = Literal["htk", "slaney"]
Spacing = Scale | Literal["erb"]
ERB_CORNER = 1000 / 4.37
"""In Hz. The ear's equivalent rectangular bandwidth at f is 24.7 (1 + f / ERB_CORNER) Hz."""
_SLANEY_STEP = np.log(6.4) / 27  # log frequency per mel above 1 kHz, which is mel 15


def _to_mel(hz: Array, scale: Spacing) -> Array:
    if scale == "erb":
        return np.log1p(hz / ERB_CORNER)
    if scale == "htk":
        return 1127 * np.log1p(hz / 700)
    return np.minimum(hz, 1000) * 0.015 + np.log(np.maximum(hz, 1000) / 1000) / _SLANEY_STEP


def _to_hz(mel: Array, scale: Spacing) -> Array:
    if scale == "erb":
        return ERB_CORNER * np.expm1(mel)
    if scale == "htk":
        return 700 * np.expm1(mel / 1127)
    return np.minimum(mel, 15) / 0.015 * np.exp(np.maximum(mel - 15, 0) * _SLANEY_STEP)


def _warped(edges: Array, warp: float) -> Array:
    """The piecewise linear VTLN warp of the band edges, in Hz (Lee & Rose 1996).

    Edges between two knees are divided by `warp`, and the two ends stay fixed. The knees are Kaldi's for the
    full band. A warp below 1 moves the filters up, to suit a short vocal tract.
    """
    low, high = edges[0], edges[-1]
    knees = np.array([(low + 80) * max(1, warp), (high - 500) * min(1, warp)])
    if warp <= 0 or knees[0] >= knees[1]:
        raise AsrError(f"Cannot warp {low:.0f}-{high:.0f} Hz by {warp}. Widen the band or warp it less.")
    return np.interp(edges, [low, *knees, high], [low, *knees / warp, high])


def band_edges(rate: int, bands: int, low: float, high: float | None, scale: Spacing, warp: float) -> Array:
    """(bands + 2,) in Hz: band b rises from edge b, peaks at edge b + 1 and ends at edge b + 2."""
    high = rate / 2 if high is None else high
    if not low < high <= rate / 2:
        raise AsrError(
            f"Mel bands from {low:g} to {high:g} Hz do not fit audio sampled at {rate} Hz. "
            f"Keep low_hz below high_hz, and high_hz at most {rate / 2:g}."
        )
    start, stop = _to_mel(np.array([low, high]), scale)
    edges = _to_hz(np.linspace(start, stop, bands + 2), scale)
    return edges if warp == 1 else _warped(edges, warp)


def triangles(edges: Array, rate: int, fft: int, scale: Scale) -> Array:
    """(bins, bands) filter weights: htk's are triangles in mel with peak 1, slaney's in Hz with area 1."""
    bins = np.fft.rfftfreq(fft, 1 / rate)[:, None]
    if scale == "htk":
        bins, edges = _to_mel(bins, scale), _to_mel(edges, scale)
    left, peak, right = edges[:-2], edges[1:-1], edges[2:]
    weights = np.minimum((bins - left) / (peak - left), (right - bins) / (right - peak)).clip(0)
    return (weights if scale == "htk" else weights * 2 / (right - left)).astype(np.float32)


def check_bands(weights: Array) -> None:
    if empty := int((weights.max(axis=0) < 1e-9).sum()):
        raise AsrError(
            f"{empty} of {weights.shape[1]} mel bands are too narrow to hold an FFT bin. "
            "Lower num_bands or raise frame_ms."
        )


class Bank(NamedTuple):
    weights: Array
    """(bins, bands)."""
    floor: Array
    """(bands,) the floor on each band's power."""
    centres: Array
    """(bands,) in Hz."""


class BandStage(PowerStage):
    """An audio stage that sums power in bands. Subclasses give the `filters`."""

    num_bands: int = Field(default=23, ge=3, le=512, description="Mel bands.")
    low_hz: float = Field(default=20.0, ge=0, description="Where the lowest band starts.")
    high_hz: float | None = Field(
        default=None, gt=0, description="Where the highest band ends; half the sample rate if unset."
    )
    noise_floor: float = Field(
        default=1.0,
        ge=0,
        le=32768,
        description="No band falls below the mean power of white noise of this many 16-bit steps. "
        "It tames digital silence as dither does, without randomness.",
    )

    def filters(self, rate: int, warp: float) -> tuple[Array, Array]:
        """(bins, bands) float32 weights of the power spectrum, and (bands,) centres in Hz."""
        raise NotImplementedError

    def bank(self, rate: int, warp: float = 1.0) -> Bank:
        return _bank(self, rate, float(warp))

    def band_powers(self, spectrum: Spectrum, rate: int, warp: float) -> Array:
        """(T, bands) float32, all positive."""
        bank = self.bank(rate, warp)
        powers = spectrum.power.astype(np.float32, copy=False) @ bank.weights
        return np.maximum(powers, bank.floor, out=powers)


class MelStage(BandStage):
    """An audio stage that sums power in mel bands."""

    mel_scale: Scale = Field(default="htk", description="htk gives Kaldi's filters, slaney gives librosa's.")

    def filters(self, rate: int, warp: float) -> tuple[Array, Array]:
        edges = band_edges(rate, self.num_bands, self.low_hz, self.high_hz, self.mel_scale, warp)
        return triangles(edges, rate, self.framing(rate).fft, self.mel_scale), edges[1:-1]


@lru_cache(256)
def _bank(stage: BandStage, rate: int, warp: float) -> Bank:
    weights, centres = stage.filters(rate, warp)
    if warp == 1:
        check_bands(weights)
    floor = np.maximum(stage.noise_floor**2 * stage.noise_power(rate) @ weights, TINY)
    return Bank(weights, floor.astype(np.float32), centres)
