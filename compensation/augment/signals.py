"""Measuring and filtering samples in the frequency domain."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from asr.arrays import Array

SPEECH_BAND = (300.0, 3400.0)
"""Hz. Signal-to-noise ratios are measured here, so that rumble and hiss do not count as masking."""


def band_power(samples: Array, rate: int) -> float:
    """The mean square of the part of the signal that lies in the speech band."""
    size = fft.next_fast_len(len(samples), real=True)
    low, high = (round(hz * size / rate) for hz in SPEECH_BAND)
    band = fft.rfft(samples, size)[low:high]
    return 2 * float(np.vdot(band, band).real) / (size * len(samples))


def filtered(samples: Array, rate: int, gain: Callable[[Array], Array]) -> Array:
    """Apply a zero-phase filter. `gain` maps frequencies in Hz to amplitudes, and should be smooth."""
    size = fft.next_fast_len(len(samples) + rate // 10, real=True)
    response = gain(fft.rfftfreq(size, 1 / rate)).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * response, size)[: len(samples)]


def convolved(samples: Array, response: Array) -> Array:
    """Convolve with an impulse response, and cut the result to the length of `samples`."""
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)]


def octaves(hz: Array) -> Array:
    """Frequencies as octaves above 1 kHz. Those below 50 Hz count as 50 Hz."""
    return np.log2(np.maximum(hz, 50) / 1000)


def ripple(hz: Array, rng: np.random.Generator, decibels: float) -> Array:
    """Random amplitude gains at `hz`, interpolated between knots an octave apart.

    `decibels` is the standard deviation of the gain at a knot.
    """
    knots = np.arange(-5, 7) + rng.uniform(-0.5, 0.5)
    return 10 ** (np.interp(octaves(hz), knots, rng.normal(0, decibels, len(knots))) / 20)


def unclipped(samples: Array) -> Array:
    """The samples, scaled down if their peak is above 1."""
    return samples / max(1.0, float(np.abs(samples).max()))
