"""A bounded sample of labelled frames with their neighbours."""

from dataclasses import dataclass

import numpy as np

from asr.arrays import Array, offsets_of
from asr.runtime.sharded import Sharded
from asr.system.affine import neighbours
from asr.system.dataset import Dataset
from asr.system.frames import Batch


@dataclass(frozen=True, eq=False)
class Sample:
    """N labelled windows of frames. Windows index into `frames`, so overlapping ones share their memory."""

    frames: Array
    windows: Array
    """(N, frames in a window) rows of `frames`."""
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def dim(self) -> int:
        return self.windows.shape[1] * self.frames.shape[1]

    def inputs(self, examples: Array | slice = slice(None)) -> Array:
        return self.frames.take(self.windows[examples], axis=0).reshape(-1, self.dim)


def count_labels(data: Dataset, labels: Sharded[Array], size: int) -> Array:
    """(size,) the number of frames with each label. Frames labelled -1 are not counted."""
    return data.sum(lambda own: np.bincount(own[own >= 0], minlength=size), labels)


def draw_sample(
    data: Dataset,
    features: Sharded[Batch],
    labels: Sharded[Array],
    shares: Array,
    context: int,
    stride: int = 1,
) -> Sample:
    """Draw the fraction `shares[label]` of each label's frames, evenly spread over the data.

    Each example is a window of `context` frames on either side, `stride` frames apart.
    """

    def draw(batch: Batch, own: Array, phase: float) -> Sample:
        order = np.argsort(own, kind="stable")[np.count_nonzero(own < 0) :]
        quota = np.floor(np.cumsum(shares[own[order]]) + phase)
        chosen = np.sort(order[np.diff(quota, prepend=0) > 0])
        windows = neighbours(batch.bounds, context, stride)[chosen]
        used = np.zeros(len(own), bool)
        used[windows] = True
        return Sample(batch.frames[used], (np.cumsum(used) - 1)[windows].astype(np.int32), own[chosen])

    phases = np.roll(np.arange(len(data.shards)) + 0.5, data.context.seed) / len(data.shards)
    parts = list(data.map(draw, features, labels, phases))
    starts = offsets_of([len(part.frames) for part in parts]).tolist()
    return Sample(
        np.concatenate([part.frames for part in parts]),
        np.concatenate([part.windows + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.labels for part in parts]),
    )
