"""Power-normalised cepstral coefficients. The constants and symbols are those of Kim & Stern (2016)."""

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.runtime.jit import inner_kernel, kernel
from asr.system.frames import Spectrum
from frontends.gammatone import Gammatone

_FRAMES = 2  # M: on each side, in the medium-time power
_BANDS = 4  # N: on each side, over which gains are averaged
_RISE, _FALL = 0.999, 0.5  # lambda_a, lambda_b: the memory of a lower envelope
_EXCITED = 2.0  # c: a band this far above its noise holds speech
_PEAK_DECAY, _MASKED = 0.85, 0.2  # lambda_t, mu_t
_MEAN_MEMORY = 0.999  # lambda_mu


class Pncc(Gammatone):
    """Power-normalised cepstra (Kim & Stern 2016): gammatone bands, less slow noise and echoes.

    The running mean power starts at the utterance's own mean, so the recording level does not matter.
    """

    name = "pncc"

    low_hz: float = Field(default=200.0, ge=0, description="Where the lowest band starts.")
    compression: float = Field(default=1 / 15, gt=0, le=1, description="The exponent from power to loudness.")

    def powers(self, spectrum: Spectrum, rate: int, warp: float) -> Array:
        powers = self.band_powers(spectrum, rate, warp)
        if len(powers):
            gains = np.empty_like(powers)
            _speech_shares(powers, np.empty((3, self.num_bands)), gains)
            near = abs(np.subtract.outer(*[np.arange(self.num_bands)] * 2)) <= _BANDS
            powers *= gains @ (near / near.sum(axis=0)).astype(np.float32)
            _divide_by_running_mean(powers, powers.mean(axis=1, dtype=np.float64))
        return powers


@inner_kernel
def _lower_envelope(last: float, power: float) -> float:
    memory = _RISE if power >= last else _FALL
    return memory * last + (1 - memory) * power


@kernel
def _speech_shares(powers: Array, state: Array, out: Array) -> None:
    """R / Q: the share of each band's medium-time power that noise removal and temporal masking leave."""
    noise, floor, peak = state[0], state[1], state[2]
    for t in range(len(powers)):
        first, stop = max(t - _FRAMES, 0), min(t + _FRAMES + 1, len(powers))
        for b in range(powers.shape[1]):
            medium = 0.0
            for near in range(first, stop):
                medium += powers[near, b] / (stop - first)
            noise[b] = _lower_envelope(noise[b], medium) if t else 0.9 * medium
            excess = max(medium - noise[b], 0.0)
            floor[b] = _lower_envelope(floor[b], excess) if t else 0.9 * excess
            earlier = peak[b] if t else 0.0
            heard = excess if excess >= _PEAK_DECAY * earlier else _MASKED * earlier
            peak[b] = max(_PEAK_DECAY * earlier, excess)
            out[t, b] = (max(heard, floor[b]) if medium >= _EXCITED * noise[b] else floor[b]) / medium


@kernel
def _divide_by_running_mean(powers: Array, means: Array) -> None:
    running = means.mean()
    for t in range(len(powers)):
        running = _MEAN_MEMORY * running + (1 - _MEAN_MEMORY) * means[t]
        for b in range(powers.shape[1]):
            powers[t, b] /= max(running, 1e-30)
