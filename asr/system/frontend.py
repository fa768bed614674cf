"""The fitted chain of stages from samples to the frames that the model sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.runtime.digest import digest
from asr.system.frames import Batch, FrameInfo, Spectrum
from asr.system.stage import AudioStage, FrameStage, SpectrumStage, Stage

S = TypeVar("S", bound=Stage)


@dataclass(frozen=True, eq=False)
class Step(Generic[S]):
    """A stage with what it has learnt."""

    stage: S
    params: Params = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        return digest(self.stage.key(), self.params)


Steps = tuple[Step[FrameStage], ...]


@dataclass(frozen=True, eq=False)
class SpeakerState:
    """What training has learnt of one speaker: a frequency warp, and steps to follow the front-end's."""

    warp: float = 1.0
    steps: Steps = ()
    after: int | None = None
    """If set, `steps` follow only this many of the front-end's, and stand in for the rest."""


@dataclass(frozen=True, eq=False)
class Frontend:
    rate: int
    audio: Step[AudioStage]
    filters: tuple[SpectrumStage, ...] = ()
    steps: Steps = ()
    warp: float = 1.0

    @classmethod
    def head_of(cls, stages: Sequence[Stage], rate: int) -> "Frontend":
        """A config's front-end up to its first frames, which needs no training."""
        audio, filters, _ = arrange(stages)
        return cls(rate, Step(audio, audio.prepare(rate)), filters)

    @cached_property
    def infos(self) -> tuple[FrameInfo, ...]:
        """The frames after the audio stage, and after each step."""
        return describe(self.rate, self.audio.stage, [step.stage for step in self.steps])

    @property
    def info(self) -> FrameInfo:
        return self.infos[-1]

    @cached_property
    def key(self) -> str:
        filters = [stage.key() for stage in self.filters]
        return digest(self.rate, self.audio.key, filters, self.warp, [step.key for step in self.steps])

    def first(self, steps: int) -> "Frontend":
        return replace(self, steps=self.steps[:steps])

    def statics(self) -> "Frontend":
        """The chain up to its normalised statics: without deltas, stacking, projections or what follows."""
        return self.first(count_static_steps(self.infos))

    def then(self, stage: FrameStage, params: Params | None = None) -> "Frontend":
        return replace(self, steps=(*self.steps, Step(stage, params or {})))

    def for_voice(self, voice: SpeakerState | None) -> "Frontend":
        if voice is None:
            return self
        return replace(self, warp=voice.warp, steps=self.steps[: voice.after] + voice.steps)

    def spectrum(self, samples: Array) -> Spectrum:
        spectrum = self.audio.stage.analyse(samples, self.rate)
        for stage in self.filters if len(spectrum.power) else ():
            spectrum = spectrum._replace(power=stage.apply(spectrum.power))
        return spectrum

    def extract(self, spectrum: Spectrum) -> Array:
        """The audio stage's frames."""
        return self.audio.stage.finish(spectrum, self.rate, self.audio.params, self.warp)

    def transform(self, batch: Batch, done: int = 0) -> Batch:
        """Take one speaker's frames through the steps after the first `done`."""
        if not len(batch.frames):
            return batch.with_frames(np.zeros((0, self.info.dim)))
        for step, info, after in zip(
            self.steps[done:], self.infos[done:], self.infos[done + 1 :], strict=False
        ):
            expected, batch = (
                (len(batch.frames), after.dim),
                step.stage.apply_speaker(batch, info, step.params),
            )
            if batch.frames.shape != expected:
                raise AsrError(
                    f"the stage '{step.stage.name}' gave {batch.frames.shape} values, not {expected};"
                    " it must keep every frame, and declare a new width in describe()"
                )
            if not np.isfinite(batch.frames).all():
                raise AsrError(
                    f"the stage '{step.stage.name}' gave values that are not finite; check its options"
                )
        return batch


def describe(rate: int, audio: AudioStage, stages: Sequence[FrameStage]) -> tuple[FrameInfo, ...]:
    infos = [audio.describe(rate)]
    for stage in stages:
        infos.append(stage.describe(infos[-1]))
    return tuple(infos)


def count_static_steps(infos: Sequence[FrameInfo]) -> int:
    """The steps before the first that adds context or projects."""
    changed = (i for i, info in enumerate(infos[1:]) if info.dim != info.static or info.kind != infos[0].kind)
    return next(changed, len(infos) - 1)


def arrange(stages: Sequence[Stage]) -> tuple[AudioStage, tuple[SpectrumStage, ...], list[FrameStage]]:
    """Split a config's front-end into its audio stage, spectrum stages and frame stages."""
    audio = [stage for stage in stages if isinstance(stage, AudioStage)]
    frames = [stage for stage in stages if isinstance(stage, FrameStage)]
    if len(audio) != 1:
        raise AsrError(
            f"a front-end needs exactly one stage that reads audio, such as mfcc; this has {len(audio)}"
        )
    if early := [
        stage.name for stage in stages[: len(stages) - len(frames)] if isinstance(stage, FrameStage)
    ]:
        raise AsrError(
            f"'{early[0]}' works on frames; move it after '{audio[0].name}' and any stage on the spectrum"
        )
    return audio[0], tuple(stage for stage in stages if isinstance(stage, SpectrumStage)), frames
