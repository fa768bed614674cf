"""The fitted chain of stages from an utterance to the frames that the model sees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

import numpy as np

from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.runtime.digest import digest
from asr.system.affine import Affine, SpeakerTransform
from asr.system.arrangement import arrange, describe_head, normalises
from asr.system.frame_map import FrameMap
from asr.system.frames import Batch, FrameInfo
from asr.system.options import Stage, Step
from asr.system.source import FeatureSource, Signal, SpectrumStage
from asr.system.speaker_state import SpeakerState
from asr.system.streams import Clock, Join, on_clock

Steps = tuple[Step[FrameMap], ...]


@dataclass(frozen=True, eq=False)
class Frontend:
    rate: int
    source: Step[FeatureSource]
    filters: tuple[SpectrumStage, ...] = ()
    steps: Steps = ()
    speaker: SpeakerState = field(default_factory=SpeakerState)
    """Whose warp and transforms it applies."""
    streams: tuple[Step[FeatureSource], ...] = ()
    """The sources beside the first. Their frames enter at a `Join` step, on the first's clock."""

    @classmethod
    def head_of(cls, stages: Sequence[Stage], rate: int) -> "Frontend":
        """A config's front-end up to its first frames, which needs no training."""
        sources, filters, _ = arrange(stages)
        first, *others = (Step(source, source.prepare(rate)) for source in sources)
        return cls(rate, first, filters, streams=tuple(others))

    def beside(self, wide: bool) -> list["Frontend"]:
        """The wide or the narrow streams, each as a front-end of its own."""
        warped = Frontend(self.rate, self.source, self.filters, speaker=SpeakerState(self.speaker.warp))
        return [
            replace(warped, source=step) if step.stage.spectral and not wide else Frontend(self.rate, step)
            for step in self.streams
            if step.stage.wide == wide
        ]

    @property
    def clock(self) -> Clock:
        return Clock(self.source.stage.first_centre(self.rate), self.infos[0].hop_seconds)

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
        infos = [describe_head([step.stage for step in (self.source, *self.streams)], self.rate)]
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
            joining = self.beside(step.stage.wide) if step and isinstance(step.stage, Join) else []
            keys.append(digest(keys[-1], step.key, *(s.key for s in joining)) if step else keys[-1])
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

    def features(self, signals: Sequence[Signal]) -> Batch:
        """One speaker's utterances through the whole chain, with no cache. See `Speech` for one."""

        def frames_of(stream: Frontend) -> Batch:
            if stream.source.stage.spectral:
                return Batch.of([stream.extract(signal) for signal in signals])
            for signal in signals:
                if stream.key not in signal.analyses:
                    signal.analyses[stream.key] = stream.extract(signal)
            return Batch.of([signal.analyses[stream.key] for signal in signals])

        batch = Batch.of([self.extract(signal) for signal in signals])
        return self.transform(batch, joining=lambda place: self.joining(place, batch.bounds, frames_of))

    def normalised(self, stream: "Frontend", batch: Batch) -> Batch:
        """A wide stream's frames after those normalisers of the static features that have learnt nothing."""
        statics = self.statics()
        steps = zip(statics.steps, statics.infos, strict=False)
        own = tuple(step for step, info in steps if normalises(step.stage, info) and not step.params)
        return replace(stream, steps=own).transform(batch)

    def joining(self, place: int, bounds: Array, frames_of: Callable[["Frontend"], Batch]) -> Array:
        """The columns that the `Join` at steps[place] adds to one speaker's utterances of these bounds."""
        step, counts, columns = self.steps[place], np.diff(bounds).tolist(), []
        assert isinstance(step.stage, Join)
        for number, stream in enumerate(self.beside(step.stage.wide)):
            batch = self.normalised(stream, frames_of(stream)) if step.stage.wide else frames_of(stream)
            if step.params:
                matrix = step.params[f"matrix {number}"]
                batch = Affine(dim=len(matrix)).apply_speaker(batch, stream.info, {"matrix": matrix})
            own, clock, pairs = stream.clock, self.clock, zip(batch.split(), counts, strict=True)
            columns.append(np.concatenate([on_clock(frames, own, clock, n) for frames, n in pairs]))
        # Discriminants have about unit variance, so half precision is ample. It halves the scratch files.
        return np.hstack(columns, dtype=np.float16 if step.params else np.float32)

    def transform(
        self,
        batch: Batch,
        done: int = 0,
        stop: int | None = None,
        joining: Callable[[int], Array] | None = None,
    ) -> Batch:
        """Take one speaker's frames through the steps after the first `done`, and up to `stop`.

        `joining` gives the columns that the `Join` at a place adds.
        """
        if not len(batch.frames):
            return batch.with_frames(np.zeros((0, self.infos[-1 if stop is None else stop].dim)))
        for place, step in enumerate(self.applied[done:stop], done):
            if step is None:
                continue
            name, expected = step.stage.name, (len(batch.frames), self.infos[place + 1].dim)
            if not isinstance(step.stage, Join):
                batch = step.stage.apply_speaker(batch, self.infos[place], step.params)
            elif joining:
                batch = batch.with_frames(np.hstack([batch.frames, joining(place)]))
            else:
                raise AsrError("a front-end of several streams needs the audio; call features(signals)")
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
