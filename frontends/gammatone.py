"""Cepstra of a gammatone filter bank, the usual model of the cochlea's tuning."""

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.system.frames import FrameInfo, Spectrum
from frontends.cepstra import CepstralStage, cosine_basis
from frontends.mel import ERB_CORNER, band_edges


class Gammatone(CepstralStage):
    """Cepstra of fourth-order gammatone filters (Patterson 1992), evenly spaced on the ERB scale.

    The filters weight each frame's power spectrum, so they take the warp and spectrum stages as mel bands do.
    """

    name = "gammatone"

    num_bands: int = Field(default=40, ge=3, le=512, description="Gammatone filters.")
    low_hz: float = Field(default=50.0, ge=0, description="Where the lowest band starts.")
    compression: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="The exponent from power to loudness, or 0 for the logarithm. "
        "With an exponent the features scale with the recording level, so follow them with cmvn.",
    )

    def filters(self, rate: int, warp: float) -> tuple[Array, Array]:
        centres = band_edges(rate, self.num_bands, self.low_hz, self.high_hz, "erb", warp)[1:-1]
        widths = 1.019 * 24.7 * (1 + centres / ERB_CORNER)  # so that each filter passes one ERB of noise
        bins = np.fft.rfftfreq(self.framing(rate).fft, 1 / rate)[:, None]
        return ((1 + ((bins - centres) / widths) ** 2) ** -4).astype(np.float32), centres

    def describe(self, rate: int) -> FrameInfo:
        return self.describe_cepstra(rate, None if self.compression else self._basis)

    def powers(self, spectrum: Spectrum, rate: int, warp: float) -> Array:
        """(T, bands) as they are before compression."""
        return self.band_powers(spectrum, rate, warp)

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        powers, exponent = self.powers(spectrum, rate, warp), self.compression
        # Dividing by the exponent gives the slope of the logarithm at a power of 1.
        loudness = powers**exponent / exponent if exponent else np.log(powers)
        return self.with_energy(loudness @ self._basis.T.astype(np.float32), spectrum, rate)

    @property
    def _basis(self) -> Array:
        return cosine_basis(self.num_ceps, self.num_bands, self.lifter)
