"""Frame stacking, and the affine map that projections and speaker transforms are applied with."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.arrays import Array, Params, owners
from asr.system.frame_map import FrameMap
from asr.system.frames import Batch, FrameInfo


def neighbours(bounds: Array, context: int, stride: int = 1) -> Array:
    """(T, 2 context + 1) the frames around each, `stride` apart, with an utterance's edges repeated."""
    utterance = owners(bounds)
    index = np.arange(len(utterance))[:, None] + stride * np.arange(-context, context + 1)
    return np.clip(index, bounds[utterance, None], bounds[utterance + 1, None] - 1, out=index)


def stack_frames(batch: Batch, context: int) -> Array:
    """(T, (2 context + 1) D): each frame with its neighbours in time order, edges repeated."""
    if context == 0:
        return batch.frames
    index = neighbours(batch.bounds, context)
    return batch.frames.take(index, axis=0).reshape(len(index), (2 * context + 1) * batch.frames.shape[1])


class Affine(FrameMap):
    """A learnt map of stacked frames. Training and adaptation stages add it; a config cannot."""

    name = "affine"
    dim: int = Field(ge=1, description="Output dimensions.")
    context: int = Field(default=0, ge=0, le=50, description="Frames stacked on each side.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        return replace(
            info, kind="other", dim=self.dim, static=self.dim, dct=None, c0=False, delta_filters=None
        )

    def reach(self) -> int:
        return self.context

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        """params["matrix"] is [A b], of shape (dim, stacked dimensions + 1)."""
        matrix = params["matrix"].astype(np.float32)
        frames = stack_frames(batch, self.context) @ matrix[:, :-1].T
        frames += matrix[:, -1]
        return batch.with_frames(frames)


class SpeakerTransform(FrameMap):
    """Where a speaker's fMLLR transform applies, once there is one. Other stages add it; a config cannot."""

    name = "speaker_transform"
    label: str = Field(description="The name of the transform in a speaker's state.")

    def reach(self) -> int:
        return 0
