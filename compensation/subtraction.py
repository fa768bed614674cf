"""Spectral subtraction."""

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.system.stage import SpectrumStage
from compensation.quiet import quietest

FRAMES, BINS = 9, 5
"""The size of the time-frequency patch over which power is averaged to compute a gain."""
FACTOR, LEAST_GAIN = 1.5, 0.08


class SpectralSubtraction(SpectrumStage):
    """Subtracts the power spectrum of each utterance's quietest frames (Boll 1979; Berouti 1979).

    What is left of the noise is then masked at a level set by the speech, so that pauses look alike in clean
    and in noisy speech.
    """

    name = "spectral_subtraction"

    factor: float | None = Field(
        default=None,
        ge=0,
        le=20,
        description=f"Times that the noise is subtracted. Left out: {FACTOR}, or with `floor`, from 4.75 at a"
        " frame SNR of -5 dB to 1 at 20.",
    )
    mask_db: float = Field(
        default=16.0, ge=0, le=200, description="How far the mask lies below the utterance's mean spectrum."
    )
    floor: float | None = Field(
        default=None,
        ge=0,
        le=10,
        description="Gives Berouti's rule, with no smoothing or mask, which leaves this share of the noise.",
    )

    def apply(self, power: Array) -> Array:
        return self.subtract(power, power[quietest(power.sum(axis=1))].mean(axis=0))

    def subtract(self, power: Array, noise: Array) -> Array:
        if self.floor is None:
            return self._masked(power, noise)
        snr = 10 * np.log10((power.sum(axis=1, keepdims=True) + 1e-10) / (noise.sum() + 1e-10))
        factor = np.clip(4 - 0.15 * snr, 1, 4.75) if self.factor is None else self.factor
        return np.maximum(power - factor * noise, self.floor * noise)

    def _masked(self, power: Array, noise: Array) -> Array:
        """Subtract the noise by a smoothed gain, and add the masking floor. `power` is (T, bins).

        The power of noise in a single bin varies too much to subtract, so the gain uses local averages.
        """
        from scipy.ndimage import uniform_filter

        factor = FACTOR if self.factor is None else self.factor
        share = uniform_filter(noise, BINS) / np.maximum(uniform_filter(power, (FRAMES, BINS)), 1e-10)
        left = power * np.clip(1 - factor * share, LEAST_GAIN, 1)
        return left + 10 ** (-self.mask_db / 10) * left.mean(axis=0)
