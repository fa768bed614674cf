"""Features as librosa computes them."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.system.frames import FrameInfo, Spectrum
from frontends.cepstra import DECIBELS, cosine_basis
from frontends.mel import band_edges, check_bands, triangles
from frontends.spectrum import FULL_SCALE, FramedStage


class Librosa(FramedStage):
    """librosa's MFCC, log-mel or PCEN (Wang 2017), with frame sizes and bands that suit speech."""

    name = "librosa"

    feature: Literal["mfcc", "log_mel", "pcen", "pcen_cepstra"] = Field(
        default="mfcc", description="pcen_cepstra is the DCT of PCEN, which suits diagonal Gaussians."
    )
    num_bands: int = Field(default=40, ge=3, le=512, description="Mel bands.")
    num_ceps: int = Field(default=13, ge=1, description="Cepstra kept, counting the zeroth.")
    top_db: float | None = Field(
        default=80.0, gt=0, description="Log powers are floored this far below the utterance's peak."
    )
    time_constant: float = Field(
        default=0.4, gt=0, description="Seconds over which PCEN's gain control adapts."
    )

    def describe(self, rate: int) -> FrameInfo:
        bands, ceps, hop = self.num_bands, self.num_ceps, self.framing(rate).hop
        check_bands(_filters(self, rate, 1.0))
        if self.feature == "log_mel":
            return FrameInfo("log_mel", bands, bands, rate, hop, DECIBELS * np.eye(bands))
        if self.feature == "pcen":
            return FrameInfo("other", bands, bands, rate, hop, normalised=True)
        if ceps > bands:
            raise AsrError(f"librosa: num_ceps ({ceps}) must be at most num_bands ({bands}).")
        if self.feature == "pcen_cepstra":
            return FrameInfo("other", ceps, ceps, rate, hop, normalised=True)
        return FrameInfo("cepstra", ceps, ceps, rate, hop, DECIBELS * cosine_basis(ceps, bands, 0), c0=True)

    def first_centre(self, rate: int) -> float:
        return 0.0

    def analyse(self, samples: Array, rate: int) -> Spectrum:
        import librosa

        length, hop, fft = self.framing(rate)
        if len(samples) < fft:
            return Spectrum(np.empty((0, fft // 2 + 1), np.float32))
        bins = librosa.stft(samples, n_fft=fft, hop_length=hop, win_length=length)
        power = np.abs(bins.T, dtype=np.float32, order="C")
        power *= FULL_SCALE  # the scale that spectrum stages get from the other audio stages
        return Spectrum(np.square(power, out=power))

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        import librosa

        if not len(spectrum.power):
            return np.empty((0, self.describe(rate).dim), np.float32)
        mel = (spectrum.power @ _filters(self, rate, float(warp))).T / FULL_SCALE**2
        if self.feature in ("mfcc", "log_mel"):
            features = librosa.power_to_db(mel, top_db=self.top_db)
        else:
            # librosa's PCEN defaults expect magnitudes on the scale of 32-bit integers.
            hop = self.framing(rate).hop
            features = librosa.pcen(
                np.sqrt(mel) * 2.0**31, sr=rate, hop_length=hop, time_constant=self.time_constant
            )
        if self.feature in ("mfcc", "pcen_cepstra"):
            features = librosa.feature.mfcc(S=features, n_mfcc=self.num_ceps)
        return np.ascontiguousarray(features.T, np.float32)


@lru_cache(256)
def _filters(stage: Librosa, rate: int, warp: float) -> Array:
    """librosa's own mel filters when the warp is 1."""
    edges = band_edges(rate, stage.num_bands, 0.0, None, "slaney", warp)
    return triangles(edges, rate, stage.framing(rate).fft, "slaney")
