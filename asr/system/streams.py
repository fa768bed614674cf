"""Feature sources that stand beside a front-end's first, and the step at which their frames join it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import Field

from asr.arrays import Array
from asr.system.frame_map import FrameMap
from asr.system.frames import FrameInfo


class Join(FrameMap):
    """Where the frames of other streams are set beside the first's. Others add it; a config cannot."""

    name = "join"
    wide: bool = Field(description="Whether the wide streams join here, or the narrow ones.")
    dim: int = Field(ge=1, description="Columns that are added.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        dim = info.dim + self.dim
        info = replace(info, dim=dim, static=dim, dct=None, delta_filters=None)
        return replace(info, kind="other", c0=False, wide=()) if self.wide else info


class Clock(NamedTuple):
    """Frame t is centred at `start + t * hop` seconds."""

    start: float
    hop: float

    def places(self, count: int, other: "Clock") -> Array:
        """Where its first `count` frames lie, counted in the other's frames."""
        return (self.start - other.start + np.arange(count) * self.hop) / other.hop


def on_clock(frames: Array, own: Clock, clock: Clock, count: int) -> Array:
    """One utterance's frames at `count` ticks of another clock. The frames at its edges are repeated.

    Frames at the same rate are only shifted, and others are interpolated linearly.
    """
    if not len(frames):
        return np.zeros((count, frames.shape[1]), np.float32)
    if own.hop == clock.hop:
        shift = round((clock.start - own.start) / own.hop)
        return frames[np.clip(np.arange(count) + shift, 0, len(frames) - 1)]
    places = np.clip(clock.places(count, own), 0, len(frames) - 1)
    before = places.astype(np.int64)
    share = (places - before).astype(np.float32)[:, None]
    return (1 - share) * frames[before] + share * frames[np.minimum(before + 1, len(frames) - 1)]


class Packed(NamedTuple):
    """One utterance's frames in a byte a value: 256 even steps over each column's own range."""

    steps: Array
    low: Array
    size: Array

    @classmethod
    def of(cls, frames: Array) -> "Packed":
        ends = frames if len(frames) else np.zeros((1, frames.shape[1]), np.float32)
        low, size = ends.min(axis=0), np.ptp(ends, axis=0) / np.float32(255)
        scaled = frames - low
        scaled /= np.where(size > 0, size, 1)
        return cls(np.rint(scaled, out=scaled).astype(np.uint8), low, size)

    def frames(self) -> Array:
        frames = self.steps * self.size
        frames += self.low
        return frames
