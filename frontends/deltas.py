"""Time derivatives of the features."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.runtime.jit import kernel
from asr.system.frames import Batch, FrameInfo
from frontends.batched import BatchedStage


class Deltas(BatchedStage):
    """Appends regression slopes over time (Furui 1986), repeating the frames at an utterance's edges."""

    name = "deltas"

    order: int = Field(default=2, ge=1, le=4, description="1 adds deltas, 2 also their deltas, and so on.")
    window: int = Field(default=2, ge=1, le=20, description="Frames on each side in one regression.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        if info.dim != info.static:
            raise AsrError("deltas needs frames with no context yet. List it once, and before stack.")
        return replace(info, dim=info.dim * (self.order + 1), delta_filters=_filters(self.order, self.window))

    def reach(self) -> int:
        return self.order * self.window

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        frames = np.ascontiguousarray(batch.frames, np.float32)
        taps = _filters(self.order, self.window).astype(np.float32)
        out = np.empty((len(frames), len(taps), frames.shape[1]), np.float32)
        longest = int(np.diff(batch.bounds).max())
        work = np.empty((2, (longest + 2 * self.reach()) * frames.shape[1]), np.float32)
        _filter(frames, batch.bounds, taps, work, out)
        return batch.with_frames(out.reshape(len(frames), len(taps) * frames.shape[1]))


@lru_cache(32)
def _filters(order: int, window: int) -> Array:
    """(order + 1, 2 * order * window + 1) weights of frames t - order * window to t + order * window."""
    lags = np.arange(-window, window + 1)
    rows = [np.ones(1)]
    for _ in range(order):
        rows.append(np.convolve(rows[-1], lags / (lags @ lags)))
    filters = np.array([np.pad(row, (len(rows[-1]) - len(row)) // 2) for row in rows])
    filters.flags.writeable = False
    return filters


@kernel
def _filter(frames: Array, bounds: Array, taps: Array, work: Array, out: Array) -> None:
    """Filter each utterance's frames over time with each row of `taps`, into `out`, (T, order + 1, D).

    An utterance is copied into a flat buffer with its edge frames repeated, so that applying one tap is a
    single vectorised loop.
    """
    dim, width = frames.shape[1], taps.shape[1]
    padded, sums = work[0], work[1]
    for u in range(len(bounds) - 1):
        start, count = bounds[u], bounds[u + 1] - bounds[u]
        if count == 0:
            continue
        for t in range(count + width - 1):
            source, target = frames[start + min(max(t - width // 2, 0), count - 1)], padded[t * dim :]
            for d in range(dim):
                target[d] = source[d]
        for block in range(len(taps)):
            for i in range(count * dim):
                sums[i] = 0
            for lag in range(width):
                tap, shifted = taps[block, lag], padded[lag * dim :]
                for i in range(count * dim if tap else 0):
                    sums[i] += tap * shifted[i]
            for t in range(count):
                source, target = sums[t * dim :], out[start + t, block]
                for d in range(dim):
                    target[d] = source[d]
