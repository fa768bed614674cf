"""The part of a frame stage that a fitted front-end runs. `FrameStage` adds the part that learns."""

from asr.arrays import Array, Params
from asr.system.frames import Batch, FrameInfo
from asr.system.options import Stage


class FrameMap(Stage):
    """Frames -> frames. Override `apply`, or `apply_speaker` to see all of a speaker's utterances."""

    slot = "frontend"

    def describe(self, info: FrameInfo) -> FrameInfo:
        """The output, given the input. Raise AsrError, with the remedy, for input that cannot work."""
        return info

    def reach(self) -> int | None:
        """Frames on each side that one output frame depends on; None if the stage cannot stream."""
        return None

    def apply(self, frames: Array, info: FrameInfo, params: Params) -> Array:
        """One utterance of at least one frame, described by `info`. Must not change `frames`."""
        raise NotImplementedError

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        """One speaker's utterances: at least one frame in all, though some may be empty."""
        done = Batch.of([self.apply(frames, info, params) for frames in batch.split() if len(frames)])
        return batch.with_frames(done.frames)
