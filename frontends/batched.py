"""The base of frame stages that work on many utterances in one call."""

from asr.arrays import Array, Params
from asr.system.frames import Batch, FrameInfo
from asr.system.stage import FrameStage


class BatchedStage(FrameStage):
    """Subclasses override `apply_speaker`; one utterance is a batch of one."""

    def apply(self, frames: Array, info: FrameInfo, params: Params) -> Array:
        return self.apply_speaker(Batch.of([frames]), info, params).frames
