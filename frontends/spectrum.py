"""Samples -> short-time power spectra: the first half of every audio stage here."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.errors import AsrError
from asr.runtime.jit import kernel
from asr.system.frames import Spectrum
from asr.system.stage import AudioStage

TINY = float(np.finfo(np.float32).eps)
"""The least power that a logarithm is taken of, on the 16-bit scale; as in Kaldi."""
FULL_SCALE = 32768.0
"""16-bit steps in a sample of 1.0."""
_BLOCK = 1 << 16  # samples in one call of the FFT, so that its input and output stay in cache


class Framing(NamedTuple):
    """Sizes in samples."""

    length: int
    hop: int
    fft: int


class FramedStage(AudioStage):
    """An audio stage that cuts the signal into overlapping frames."""

    frame_ms: float = Field(default=25.0, gt=0, le=500, description="Length of a frame.")
    hop_ms: float = Field(
        default=10.0, gt=0, le=500, description="Frame step, rounded down to whole samples."
    )

    def framing(self, rate: int) -> Framing:
        length, hop = (int(rate * ms / 1000 + 1e-6) for ms in (self.frame_ms, self.hop_ms))
        if length < 4 or hop < 1:
            raise AsrError(
                f"{self.name}: at {rate} Hz a frame has {length} samples and a step {hop}. "
                "Raise frame_ms or hop_ms, which are in milliseconds."
            )
        return Framing(length, hop, 1 << (length - 1).bit_length())

    def first_centre(self, rate: int) -> float:
        return self.framing(rate).length / 2 / rate


class PowerStage(FramedStage):
    """Power spectra as Kaldi computes them, with samples on the 16-bit scale."""

    window: Literal["povey", "hamming", "hann"] = Field(
        default="povey", description="povey and hamming are Kaldi's; hann is periodic, as in librosa."
    )
    preemphasis: float = Field(default=0.97, ge=0, le=1, description="a in x[n] - a x[n-1].")
    remove_dc: bool = Field(default=True, description="Subtract each frame's mean.")
    centre: bool = Field(default=False, description="Centre frame t on sample t * hop, padding with zeros.")

    def first_centre(self, rate: int) -> float:
        return 0.0 if self.centre else super().first_centre(rate)

    def analyse(self, samples: Array, rate: int) -> Spectrum:
        length, hop, fft = self.framing(rate)
        samples = np.ascontiguousarray(samples, np.float32)
        first = -((length + 1) // 2) if self.centre else 0
        count = 0 if len(samples) < length else 1 + (len(samples) - (0 if self.centre else length)) // hop
        power = np.empty((count, fft // 2 + 1), np.float32)
        energy = np.empty(count, np.float32)
        step = max(1, _BLOCK // fft)
        frames = np.zeros((min(step, count), fft), np.float32)
        bins: Array = np.empty((len(frames), fft // 2 + 1), np.complex64)
        taper = _taper(self.window, length)
        shaping = np.float32(self.preemphasis), np.float32(self.remove_dc / length)
        for t in range(0, count, step):
            n = min(step, count - t)
            span = _span(samples, first + t * hop, (n - 1) * hop + length)
            _extract_frames(span, hop, taper, *shaping, frames[:n], energy[t : t + n])
            # With its default norm numpy transforms float32 in double precision, at half the speed.
            np.fft.rfft(frames[:n], norm="forward", out=bins[:n])
            _square(bins[:n].view(np.float32).ravel(), np.float32(FULL_SCALE * fft), power[t : t + n].ravel())
        return Spectrum(power, np.log(np.maximum(energy * FULL_SCALE**2, TINY)))

    def noise_power(self, rate: int) -> Array:
        """(bins,) the expected power spectrum of white noise whose deviation is one 16-bit step."""
        length, _, fft = self.framing(rate)
        angles = np.linspace(0, np.pi, fft // 2 + 1)
        response = np.abs(1 - self.preemphasis * np.exp(-1j * angles)) ** 2
        return response * np.square(_taper(self.window, length)).sum()


@lru_cache(32)
def _taper(window: str, length: int) -> Array:
    if window == "hann":
        return np.hanning(length + 1)[:-1].astype(np.float32)
    return (np.hamming(length) if window == "hamming" else np.hanning(length) ** 0.85).astype(np.float32)


def _span(samples: Array, start: int, size: int) -> Array:
    """samples[start : start + size], with zeros beyond both ends."""
    inside = samples[max(start, 0) : start + size]
    before = max(-start, 0)
    return inside if len(inside) == size else np.pad(inside, (before, size - before - len(inside)))


@kernel
def _extract_frames(
    samples: Array, hop: int, taper: Array, emphasis: float, dc_weight: float, out: Array, energy: Array
) -> None:
    """Cut `samples` into the rows of `out`, with DC removal, pre-emphasis and windowing, ready for the FFT.

    `energy` gets each frame's energy before pre-emphasis and windowing, as with Kaldi's raw energy.
    """
    length = len(taper)
    for t in range(len(out)):
        frame, row = samples[t * hop : t * hop + length], out[t]
        mean = squares = np.float32(0)
        for i in range(length):
            mean += frame[i]
        mean *= dc_weight
        for i in range(length):
            squares += (frame[i] - mean) * (frame[i] - mean)
        energy[t] = squares
        row[0] = ((frame[0] - mean) - emphasis * (frame[0] - mean)) * taper[0]
        for i in range(length - 1):
            row[i + 1] = ((frame[i + 1] - mean) - emphasis * (frame[i] - mean)) * taper[i + 1]


@kernel
def _square(pairs: Array, gain: float, out: Array) -> None:
    """|gain * z|^2 of complex numbers stored as real and imaginary parts in turn."""
    for i in range(len(out)):
        real, imaginary = gain * pairs[2 * i], gain * pairs[2 * i + 1]
        out[i] = real * real + imaginary * imaginary
