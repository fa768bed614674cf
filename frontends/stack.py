"""Neighbouring frames side by side."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.arrays import Params
from asr.system.affine import stack_frames
from asr.system.frames import Batch, FrameInfo
from frontends.batched import BatchedStage


class Stack(BatchedStage):
    """Appends each frame's neighbours in time order, repeating the frames at an utterance's edges."""

    name = "stack"

    context: int = Field(default=3, ge=1, le=50, description="Frames on each side.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        return replace(info, dim=info.dim * (2 * self.context + 1), delta_filters=None)

    def reach(self) -> int:
        return self.context

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        stacked = stack_frames(batch, self.context)
        past, own, future = np.hsplit(stacked, [self.context * info.dim, (self.context + 1) * info.dim])
        return batch.with_frames(np.hstack([own, past, future]))
