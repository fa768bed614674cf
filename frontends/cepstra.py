"""Log mel powers, and their cosine transform."""

from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from asr.arrays import Array, Params
from asr.system.frames import FrameInfo, Spectrum
from frontends.mel import BandStage, MelStage
from frontends.spectrum import FULL_SCALE

DECIBELS = 10 / float(np.log(10))
"""Decibels in one unit of natural log power."""


def lifter_weights(count: int, lifter: float) -> Array:
    return 1 + lifter / 2 * np.sin(np.pi * np.arange(count) / lifter) if lifter else np.ones(count)


@lru_cache(32)
def cosine_basis(count: int, bands: int, lifter: float) -> Array:
    """(count, bands) rows of the orthonormal DCT-II, liftered."""
    basis = np.sqrt(2 / bands) * np.cos(np.pi / bands * np.outer(np.arange(count), np.arange(bands) + 0.5))
    basis[0] /= np.sqrt(2)
    basis *= lifter_weights(count, lifter)[:, None]
    basis.flags.writeable = False
    return basis


class LogMelStage(MelStage):
    """An audio stage that takes the logarithm of its mel bands."""

    decibels: bool = Field(
        default=False, description="Decibels below full scale, as in librosa, in place of natural logs."
    )

    @property
    def log_unit(self) -> float:
        return DECIBELS if self.decibels else 1.0

    def log_bands(self, spectrum: Spectrum, rate: int, warp: float) -> Array:
        powers = self.band_powers(spectrum, rate, warp)
        return DECIBELS * np.log(powers / FULL_SCALE**2) if self.decibels else np.log(powers, out=powers)


class CepstralStage(BandStage):
    """An audio stage whose frames are cepstra."""

    num_ceps: int = Field(default=13, ge=1, description="Cepstra kept, counting the zeroth.")
    lifter: float = Field(default=22.0, ge=0, description="Sine lifter; 0 turns it off.")
    use_energy: bool = Field(default=False, description="Put the frame's natural log energy in place of c0.")

    @model_validator(mode="after")
    def _enough_bands(self) -> Self:
        if self.num_ceps > self.num_bands:
            raise ValueError(f"num_ceps ({self.num_ceps}) must be at most num_bands ({self.num_bands})")
        return self

    def describe_cepstra(self, rate: int, dct: Array | None) -> FrameInfo:
        self.bank(rate)  # refuses bands that do not fit this rate
        dim, hop, c0 = self.num_ceps, self.framing(rate).hop, not self.use_energy
        return FrameInfo("cepstra", dim, dim, rate, hop, dct if c0 else None, c0)

    def with_energy(self, cepstra: Array, spectrum: Spectrum, rate: int) -> Array:
        if self.use_energy:
            assert spectrum.log_energy is not None
            least = self.noise_floor**2 * self.framing(rate).length
            cepstra[:, 0] = np.maximum(spectrum.log_energy, np.log(least) if least else -np.inf)
        return cepstra


class Fbank(LogMelStage):
    """Log power in mel bands."""

    name = "fbank"

    def describe(self, rate: int) -> FrameInfo:
        dim = len(self.bank(rate).centres)
        return FrameInfo("log_mel", dim, dim, rate, self.framing(rate).hop, self.log_unit * np.eye(dim))

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        return self.log_bands(spectrum, rate, warp)


class Mfcc(CepstralStage, LogMelStage):
    """Mel-frequency cepstra (Davis & Mermelstein 1980). The defaults are Kaldi's, with c0 for energy."""

    name = "mfcc"

    def describe(self, rate: int) -> FrameInfo:
        basis = cosine_basis(self.num_ceps, self.num_bands, self.lifter)
        return self.describe_cepstra(rate, self.log_unit * basis)

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        basis = cosine_basis(self.num_ceps, self.num_bands, self.lifter).T.astype(np.float32)
        return self.with_energy(self.log_bands(spectrum, rate, warp) @ basis, spectrum, rate)
