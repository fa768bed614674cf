"""Perceptual linear prediction."""

from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from asr.arrays import Array, Params
from asr.runtime.jit import kernel
from asr.system.frames import FrameInfo, Spectrum
from frontends.cepstra import CepstralStage, lifter_weights
from frontends.mel import MelStage


class Plp(CepstralStage, MelStage):
    """Cepstra of an all-pole model of the loudness in mel bands (Hermansky 1990), as in Kaldi."""

    name = "plp"

    order: int = Field(default=12, ge=1, description="Poles in the model.")
    compression: float = Field(default=1 / 3, gt=0, le=1, description="The exponent from power to loudness.")

    @model_validator(mode="after")
    def _enough_bands_for_poles(self) -> Self:
        if self.order > self.num_bands:
            raise ValueError(f"order ({self.order}) must be at most num_bands ({self.num_bands})")
        return self

    def describe(self, rate: int) -> FrameInfo:
        return self.describe_cepstra(rate, None)

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        weighted = self.band_powers(spectrum, rate, warp) * _equal_loudness(self.bank(rate, warp).centres)
        autocorrelations = weighted**self.compression @ _inverse_dft(self.num_bands, self.order)
        cepstra = np.zeros((len(weighted), self.num_ceps))
        _all_pole_cepstra(autocorrelations, np.zeros((2, max(self.order + 1, self.num_ceps))), cepstra)
        cepstra *= lifter_weights(self.num_ceps, self.lifter)
        return self.with_energy(cepstra.astype(np.float32), spectrum, rate)


def _equal_loudness(hz: Array) -> Array:
    squared = hz**2
    return ((squared / (squared + 1.6e5)) ** 2 * (squared + 1.44e6) / (squared + 9.61e6)).astype(np.float32)


@lru_cache(32)
def _inverse_dft(bands: int, order: int) -> Array:
    """(bands, order + 1) to autocorrelations. The end bands also stand for 0 Hz and the Nyquist frequency."""
    spread = np.eye(bands)[:, [0, *range(bands), bands - 1]]
    return np.ascontiguousarray(np.fft.irfft(spread)[:, : order + 1])


@kernel
def _all_pole_cepstra(autocorrelations: Array, work: Array, out: Array) -> None:
    """Durbin's recursion for the predictor a, then c[n] = a[n] + sum_k (k / n) c[k] a[n - k]."""
    a, previous = work[0], work[1]
    for t in range(len(out)):
        r, c = autocorrelations[t], out[t]
        error = r[0]
        for n in range(1, len(r)):
            reflection = r[n]
            for k in range(1, n):
                reflection -= a[k] * r[n - k]
                previous[k] = a[k]
            reflection /= error
            for k in range(1, n):
                a[k] -= reflection * previous[n - k]
            a[n] = reflection
            error *= max(1 - reflection * reflection, 1e-5)
        c[0] = np.log(error)
        for n in range(1, len(c)):
            total = 0.0
            for k in range(1, n):
                total += k * c[k] * a[n - k]
            c[n] = a[n] + total / n
