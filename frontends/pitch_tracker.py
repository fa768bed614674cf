"""The pitch tracker of Ghahremani et al. (2014), which gives every frame a pitch, voiced or not.

The signal is low-passed and resampled to 4 kHz. Each frame's normalised cross-correlation (NCCF) is measured
at whole lags and interpolated to lags 0.5% apart, and a Viterbi search finds a smooth path through them.
"""

from functools import lru_cache
from math import ceil, floor, gcd
from typing import NamedTuple

import numpy as np

from asr.arrays import Array
from asr.runtime.jit import inner_kernel, kernel

RATE = 4000
"""Of the signal that is correlated."""
CUTOFF = 1000
"""Of its low-pass filter, in Hz."""
_ZEROS = 5  # of the sinc that interpolates between lags, on each side
_LAG_STEP = 1.005  # from one candidate lag to the next
_SOFT_MIN_HZ = 10.0  # a cost on long lags, so that a multiple of the period loses to the period
_BALLAST = 7000.0  # shrinks the NCCF of quiet frames, so that the path runs straight through them
_PIECE, _OVERLAP = 6000, 300  # frames searched at once, and on each side for context; this bounds memory


class Lags(NamedTuple):
    seconds: Array
    """(L,) the candidates, rising."""
    first: int
    """The shortest whole lag that is measured, in samples."""
    interpolation: Array
    """(measured lags, L)."""


class Track(NamedTuple):
    hz: Array
    """(T,)."""
    nccf: Array
    """(T,) at that pitch, with no ballast: near 1 in voiced frames."""


def _windowed_sinc(seconds: Array, cutoff: float, zeros: int) -> Array:
    """The impulse response of a low-pass filter, under a Hann window that spans `zeros` zero crossings."""
    crossings = 2 * cutoff * seconds
    return 2 * cutoff * np.sinc(crossings) * np.cos(np.pi / 2 * np.clip(crossings / zeros, -1, 1)) ** 2


@lru_cache(32)
def candidate_lags(min_hz: float, max_hz: float) -> Lags:
    seconds = _LAG_STEP ** np.arange(floor(np.log(max_hz / min_hz) / np.log(_LAG_STEP)) + 1) / max_hz
    measured = np.arange(ceil(RATE / max_hz - _ZEROS / 2), floor(RATE / min_hz + _ZEROS / 2) + 1)
    weights = _windowed_sinc(seconds - measured[:, None] / RATE, RATE / 2, _ZEROS) / RATE
    return Lags(seconds, int(measured[0]), weights.astype(np.float32))


@lru_cache(32)
def _polyphase(rate: int) -> tuple[Array, Array]:
    """Each output sample's first input and weights, over one period of the two rates."""
    times = np.arange(RATE // gcd(rate, RATE)) / RATE
    firsts = np.ceil((times - 0.5 / CUTOFF) * rate).astype(np.int64)
    inputs = firsts[:, None] + np.arange(rate // CUTOFF + 1)
    return firsts, (_windowed_sinc(inputs / rate - times[:, None], CUTOFF, 1) / rate).astype(np.float32)


def downsample(samples: Array, rate: int) -> Array:
    """The signal below CUTOFF, at RATE. The filter is the paper's, whose slow roll-off shapes the NCCF."""
    out = np.empty(-(-len(samples) * RATE // rate), np.float32)
    _resample(np.ascontiguousarray(samples, np.float32), *_polyphase(rate), rate // gcd(rate, RATE), out)
    return out


def track(signal: Array, starts: Array, length: int, lags: Lags, penalty: float) -> Track:
    """The pitch of the frames of `length` samples that begin at `starts`, in a signal at RATE.

    A step from one frame to the next costs `penalty` times the square of the change in log pitch.
    """
    hz, nccf = np.empty(len(starts)), np.empty(len(starts))
    for first in range(0, len(starts), _PIECE):
        before = min(first, _OVERLAP)
        piece = _track_piece(
            signal, starts[first - before : first + _PIECE + _OVERLAP], length, lags, penalty
        )
        hz[first : first + _PIECE], nccf[first : first + _PIECE] = (
            x[before : before + _PIECE] for x in piece
        )
    return Track(hz, nccf)


def _track_piece(signal: Array, starts: Array, length: int, lags: Lags, penalty: float) -> Track:
    count, (measured, states) = len(starts), lags.interpolation.shape
    span = length + lags.first + measured - 1
    heard = signal[starts[0] : starts[-1] + span]
    padded = np.zeros(starts[-1] + span - starts[0], np.float32)
    padded[: len(heard)] = heard
    products, energies = np.empty((2, count, measured), np.float32)
    work = np.empty(span, np.float32), np.zeros(span + 1)
    _correlate(padded, starts - starts[0], length, lags.first, *work, products, energies)

    # Both NCCFs are taken in units of the signal's own power, which keeps them inside float32's range.
    unit = np.float32(max(length * float(heard.var()), 1e-15))
    products /= unit
    energies /= unit * unit
    gains = (products / np.sqrt(energies + np.float32(_BALLAST))) @ lags.interpolation
    gains *= (1 - _SOFT_MIN_HZ * lags.seconds).astype(np.float32)
    path, back = np.empty(count, np.int64), np.empty((count, states), np.int16)
    _best_path(gains, penalty * np.log(_LAG_STEP) ** 2, np.zeros((2, states)), back, path)
    plain = products / np.sqrt(np.maximum(energies, np.float32(1e-30)))
    return Track(1 / lags.seconds[path], np.einsum("tm,tm->t", plain, lags.interpolation.T[path]))


@kernel
def _resample(samples: Array, firsts: Array, weights: Array, period: int, out: Array) -> None:
    phase = offset = 0
    for n in range(len(out)):
        first, total = offset + firsts[phase], np.float32(0)
        skipped = max(0, -first)
        inside, taps = samples[first + skipped : first + weights.shape[1]], weights[phase, skipped:]
        for i in range(len(inside)):
            total += taps[i] * inside[i]
        out[n] = total
        phase += 1
        if phase == len(firsts):
            phase, offset = 0, offset + period


@kernel
def _correlate(
    signal: Array, starts: Array, length: int, first: int, span: Array, sums: Array, dots: Array, norms: Array
) -> None:
    """For each frame and lag: its dot product with its shifted self, and the product of their energies."""
    for t in range(len(starts)):
        source, dot, norm, mean = signal[starts[t] :], dots[t], norms[t], 0.0
        for i in range(length):
            mean += source[i]
        for i in range(len(span)):
            span[i] = source[i] - mean / length
            sums[i + 1] = sums[i] + span[i] * span[i]
        for lag in range(len(dot)):
            shifted, total = span[first + lag :], np.float32(0)
            for i in range(length):
                total += span[i] * shifted[i]
            dot[lag] = total
            norm[lag] = sums[length] * (sums[first + lag + length] - sums[first + lag])


@inner_kernel
def _cheapest_steps(heights: Array, slope: float, hull: Array, back: Array) -> None:
    """back[j] = argmin_i heights[i] - slope * i * j, from the lower convex hull of the heights."""
    size = 0
    for i in range(len(heights)):
        while size > 1:
            a, b = hull[size - 2], hull[size - 1]
            if (heights[b] - heights[a]) * (i - b) < (heights[i] - heights[b]) * (b - a):
                break
            size -= 1
        hull[size] = i
        size += 1
    k = 0
    for j in range(len(heights)):
        while k + 1 < size and heights[hull[k + 1]] - heights[hull[k]] < slope * j * (hull[k + 1] - hull[k]):
            k += 1
        back[j] = hull[k]


@kernel
def _best_path(gains: Array, step_cost: float, work: Array, back: Array, path: Array) -> None:
    """The path with the most gain, less step_cost * (i - j)^2 for each step from state i to j.

    The cost is quadratic, so a frame takes linear time (Felzenszwalb & Huttenlocher 2012).
    """
    costs, heights = work[0], work[1]
    hull = np.empty(len(costs), np.int64)
    for t in range(len(gains)):
        for i in range(len(costs)):
            heights[i] = costs[i] + step_cost * i * i
        _cheapest_steps(heights, 2 * step_cost, hull, back[t])
        for j in range(len(costs)):
            costs[j] = heights[back[t, j]] + step_cost * j * (j - 2 * back[t, j]) - gains[t, j]
    path[-1] = costs.argmin()
    for t in range(len(gains) - 1, 0, -1):
        path[t - 1] = back[t, path[t]]
