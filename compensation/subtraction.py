"""Spectral subtraction."""

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.system.stage import SpectrumStage
from compensation.quiet import quietest


class SpectralSubtraction(SpectrumStage):
    """Subtracts the power spectrum of each utterance's quietest frames (Boll 1979; Berouti 1979)."""

    name = "spectral_subtraction"

    factor: float | None = Field(
        default=None,
        ge=0,
        le=20,
        description="Times that the noise is subtracted. Left out: 4.75 at a frame SNR of -5 dB to 1 at 20.",
    )
    floor: float = Field(
        default=0.01, ge=0, le=10, description="The least that is left, as a share of the noise."
    )

    def apply(self, power: Array) -> Array:
        return self.subtract(power, power[quietest(power.sum(axis=1))].mean(axis=0))

    def subtract(self, power: Array, noise: Array) -> Array:
        snr = 10 * np.log10((power.sum(axis=1, keepdims=True) + 1e-10) / (noise.sum() + 1e-10))
        factor = np.clip(4 - 0.15 * snr, 1, 4.75) if self.factor is None else self.factor
        return np.maximum(power - factor * noise, self.floor * noise)
