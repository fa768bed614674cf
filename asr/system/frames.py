"""Feature frames, and the description that travels with them along the front-end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from asr.arrays import Array, offsets_of, ranges


@dataclass(frozen=True, eq=False)
class FrameInfo:
    kind: Literal["log_mel", "cepstra", "other"]
    """What the static columns hold. A projection makes them `other`."""
    dim: int
    static: int
    """The first `static` columns belong to the frame itself; the rest are context, such as deltas."""
    rate: int
    hop: int
    """Samples from one frame to the next."""
    dct: Array | None = None
    """(static, bands): cepstra = dct @ natural log of the mel powers, with the lifter folded in."""
    c0: bool = False
    """Column 0 is the zeroth cepstral coefficient."""
    normalised: bool = False
    delta_filters: Array | None = None
    """(dim // static, 2w+1) taps over time that give each block of columns, if they are deltas."""
    wide: tuple[int, ...] = ()
    """The width of each wide stream that has yet to join these frames."""

    @property
    def hop_seconds(self) -> float:
        return self.hop / self.rate

    def loudness(self, frames: Array) -> Array:
        """(T,) in no fixed unit: the first cepstral coefficient, or else the mean of the static columns."""
        return frames[:, 0] if self.kind == "cepstra" else frames[:, : self.static].mean(axis=1)


class Spectrum(NamedTuple):
    power: Array
    """(T, bins) float32."""
    log_energy: Array | None = None
    """(T,) of the waveform, for the stages that use it in place of c0."""


@dataclass(frozen=True, eq=False)
class Batch:
    """The frames of U utterances, end to end."""

    frames: Array
    """(T, D) float32."""
    bounds: Array
    """(U+1,) utterance u is frames[bounds[u]:bounds[u+1]], which may be empty."""

    @classmethod
    def of(cls, utterances: Sequence[Array]) -> "Batch":
        return cls(np.concatenate(utterances, dtype=np.float32), offsets_of([len(u) for u in utterances]))

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        sizes = np.concatenate([np.diff(batch.bounds) for batch in batches])
        return cls(np.concatenate([batch.frames for batch in batches]), offsets_of(sizes))

    def part(self, utterances: slice) -> "Batch":
        """Consecutive utterances, without a copy."""
        bounds = self.bounds[utterances.start : utterances.stop + 1]
        return Batch(self.frames[bounds[0] : bounds[-1]], bounds - bounds[0])

    def select(self, utterances: Array) -> "Batch":
        sizes = np.diff(self.bounds)[utterances]
        return Batch(self.frames[ranges(self.bounds[utterances], sizes)], offsets_of(sizes))

    def split(self) -> list[Array]:
        return [self.frames[a:b] for a, b in pairwise(self.bounds.tolist())]

    def with_frames(self, frames: Array) -> "Batch":
        return Batch(np.ascontiguousarray(frames, np.float32), self.bounds)
