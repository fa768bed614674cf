"""The fitted chain of stages from an utterance to the frames that the model sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.runtime.digest import digest
from asr.system.affine import Affine, SpeakerTransform
from asr.system.frame_map import FrameMap
from asr.system.frames import Batch, FrameInfo
from asr.system.options import Stage, Step
from asr.system.source import FeatureSource, Signal, SpectrumStage
from asr.system.speaker_state import SpeakerState

Steps = tuple[Step[FrameMap], ...]


@dataclass(frozen=True, eq=False)
class Frontend:
    rate: int
    source: Step[FeatureSource]
    filters: tuple[SpectrumStage, ...] = ()
    steps: Steps = ()
    speaker: SpeakerState = field(default_factory=SpeakerState)
    """Whose warp and transforms it applies."""

    @classmethod
    def head_of(cls, stages: Sequence[Stage], rate: int) -> "Frontend":
        """A config's front-end up to its first frames, which needs no training."""
        source, filters, _ = arrange(stages)
        return cls(rate, Step(source, source.prepare(rate)), filters)

    @cached_property
    def applied(self) -> tuple[Step[FrameMap] | None, ...]:
        """The steps as they run: a speaker transform is the speaker's matrix, or None if there is none."""

        def resolve(step: Step[FrameMap]) -> Step[FrameMap] | None:
            if not isinstance(step.stage, SpeakerTransform):
                return step
            matrix = self.speaker.transforms.get(step.stage.label)
            return None if matrix is None else Step(Affine(dim=len(matrix)), {"matrix": matrix})

        return tuple(map(resolve, self.steps))

    @cached_property
    def infos(self) -> tuple[FrameInfo, ...]:
        """The frames after the source, and after each step."""
        infos = [self.source.stage.describe(self.rate)]
        for step in self.applied:
            infos.append(step.stage.describe(infos[-1]) if step else infos[-1])
        return tuple(infos)

    @property
    def info(self) -> FrameInfo:
        return self.infos[-1]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Of the frames after the source, and after each step. Equal keys mean equal frames."""
        keys = [digest(self.rate, self.source.key, [s.key() for s in self.filters], self.speaker.warp or 1.0)]
        for step in self.applied:
            keys.append(digest(keys[-1], step.key) if step else keys[-1])
        return tuple(keys)

    @property
    def key(self) -> str:
        return self.keys[-1]

    @cached_property
    def shared_steps(self) -> int:
        """How many steps come before the first speaker transform."""
        places = (i for i, step in enumerate(self.steps) if isinstance(step.stage, SpeakerTransform))
        return next(places, len(self.steps))

    def first(self, steps: int) -> "Frontend":
        return replace(self, steps=self.steps[:steps])

    def statics(self) -> "Frontend":
        """The chain up to its normalised statics: without deltas, stacking, projections or what follows."""
        return self.first(min(count_static_steps(self.infos), self.shared_steps))

    def then(self, stage: FrameMap, params: Params | None = None) -> "Frontend":
        return replace(self, steps=(*self.steps, Step(stage, params or {})))

    def for_speaker(self, speaker: SpeakerState) -> "Frontend":
        return replace(self, speaker=speaker)

    def ending_in_transform(self) -> tuple["Frontend", str]:
        """The chain with a speaker transform as its last step, added if need be, and that step's label."""
        if self.steps and isinstance(last := self.steps[-1].stage, SpeakerTransform):
            return self, last.label
        taken = {*self.speaker.transforms, *(getattr(step.stage, "label", "") for step in self.steps)}
        labels = (f"fmllr {number}" if number > 1 else "fmllr" for number in count(1))
        label = next(label for label in labels if label not in taken)
        return self.then(SpeakerTransform(label=label)), label

    def extract(self, audio: Signal | Array) -> Array:
        """The source's frames, of an utterance or of samples at the front-end's rate."""
        signal = audio if isinstance(audio, Signal) else Signal(self.rate, lambda: audio)
        return self.source.stage.extract(signal, self.source.params, self.filters, self.speaker.warp or 1.0)

    def transform(self, batch: Batch, done: int = 0, stop: int | None = None) -> Batch:
        """Take one speaker's frames through the steps after the first `done`, and up to `stop`."""
        if not len(batch.frames):
            return batch.with_frames(np.zeros((0, self.infos[-1 if stop is None else stop].dim)))
        for place, step in enumerate(self.applied[done:stop], done):
            if step is None:
                continue
            name, expected = step.stage.name, (len(batch.frames), self.infos[place + 1].dim)
            batch = step.stage.apply_speaker(batch, self.infos[place], step.params)
            if batch.frames.shape != expected:
                raise AsrError(
                    f"the stage '{name}' gave {batch.frames.shape} values, not {expected};"
                    " it must keep every frame, and declare a new width in describe()"
                )
            if not np.isfinite(batch.frames).all():
                raise AsrError(f"the stage '{name}' gave values that are not finite; check its options")
        return batch


def count_static_steps(infos: Sequence[FrameInfo]) -> int:
    """The steps before the first that adds context or projects."""
    changed = (i for i, info in enumerate(infos[1:]) if info.dim != info.static or info.kind != infos[0].kind)
    return next(changed, len(infos) - 1)


def arrange(stages: Sequence[Stage]) -> tuple[FeatureSource, tuple[SpectrumStage, ...], list[FrameMap]]:
    """Split a config's front-end into its feature source, spectrum stages and frame stages."""
    sources = [stage for stage in stages if isinstance(stage, FeatureSource)]
    frames = [stage for stage in stages if isinstance(stage, FrameMap)]
    if len(sources) != 1:
        raise AsrError(
            f"a front-end needs exactly one stage that reads audio, such as mfcc; this has {len(sources)}"
        )
    if early := [stage.name for stage in stages[: len(stages) - len(frames)] if isinstance(stage, FrameMap)]:
        raise AsrError(
            f"'{early[0]}' works on frames; move it after '{sources[0].name}' and any stage on the spectrum"
        )
    return sources[0], tuple(stage for stage in stages if isinstance(stage, SpectrumStage)), frames
