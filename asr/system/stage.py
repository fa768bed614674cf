"""The stage protocols. A stage is a name and typed options, in one of four slots.

Stages are immutable. What one learns from data is a mapping of arrays (`Params`) that the system stores
and hands back, so every stage can be saved without pickle. The docstrings of a stage and its options are
what `asr stages` shows.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from asr.arrays import Array, Params
from asr.runtime.digest import digest, file_digest, source_digest
from asr.system.frames import Batch, FrameInfo, Spectrum
from asr.system.notes import Note

if TYPE_CHECKING:
    from asr.corpus.utterance import Utterance
    from asr.system.adaptation_data import AdaptationData
    from asr.system.dataset import Dataset
    from asr.system.frontend import Frontend
    from asr.system.system import System

Slot = Literal["augment", "frontend", "train", "adapt"]
Need = Literal["stereo", "model", "speakers"]


class Options(BaseModel):
    """Typed settings that refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _resolve_paths(cls, raw: Any, validate: Callable[[Any], Any]) -> Any:
        return _anchored(validate(raw), raw)


def _anchored(value: Any, raw: Any) -> Any:
    """Paths are absolute, counted from the folder of the config file that their text came from."""
    if isinstance(value, Path):
        return (getattr(raw, "folder", Path.cwd()) / os.path.expanduser(value)).resolve()  # noqa: PTH111
    if isinstance(value, list | tuple):
        items = raw if isinstance(raw, list | tuple) and len(raw) == len(value) else [raw] * len(value)
        return type(value)(_anchored(item, text) for item, text in zip(value, items, strict=True))
    return value


def _paths(value: Any) -> Any:
    """The value with each path replaced by a digest of what lies there."""
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, dict):
        return {key: _paths(item) for key, item in value.items()}
    return [_paths(item) for item in value] if isinstance(value, list | tuple) else value


class Stage(Options):
    name: ClassVar[str]
    slot: ClassVar[Slot]
    needs: ClassVar[frozenset[Need]] = frozenset()
    """What must be there beforehand: stereo pairs, a trained model to align with, or speaker labels."""
    formerly: ClassVar[Mapping[str, Any]] = {}
    """For a model file that was saved before an option existed, the value that it was trained under."""

    def check_order(self, earlier: Sequence[Stage]) -> None:
        """Raise AsrError, with the remedy, if it cannot follow these stages of its own slot."""

    def key(self) -> str:
        """Differs when the options, the files that they name or the implementation do."""
        code = [source_digest(cls.__module__) for cls in type(self).__mro__ if issubclass(cls, Stage)]
        return digest(self.slot, self.name, _paths(self.model_dump()), code)


class AugmentStage(Stage):
    """Makes changed copies of a set's utterances."""

    slot = "augment"
    frame_aligned: ClassVar[bool] = True
    """Whether copies keep their source's timing, and so make stereo pairs."""

    def copies(
        self, utterances: Sequence[Utterance], train: Sequence[Utterance], role: str
    ) -> list[Utterance]:
        """The copies alone, each with a new id, its `condition`, its `source` and one more effect.

        `role` is train, dev or test; `train` is the original training speech.
        """
        raise NotImplementedError


class AudioStage(Stage):
    """The head of a front-end: samples -> spectrum -> frames."""

    slot = "frontend"

    def prepare(self, rate: int) -> Params:
        """Tables such as mel filters, which are stored with the model."""
        return {}

    def describe(self, rate: int) -> FrameInfo:
        raise NotImplementedError

    def analyse(self, samples: Array, rate: int) -> Spectrum:
        """The power spectrum of mono float32 samples in [-1, 1]. Audio that is too short has no frames."""
        raise NotImplementedError

    def finish(self, spectrum: Spectrum, rate: int, params: Params, warp: float = 1.0) -> Array:
        """(T, D) float32 frames, with the frequency axis warped for vocal tract length."""
        raise NotImplementedError


class SpectrumStage(Stage):
    """Changes an utterance's power spectrum inside the audio stage that it stands next to."""

    slot = "frontend"

    def apply(self, power: Array) -> Array:
        raise NotImplementedError


class FrameStage(Stage):
    """Frames -> frames. Override `apply`, or `apply_speaker` to see all of a speaker's utterances."""

    slot = "frontend"

    def describe(self, info: FrameInfo) -> FrameInfo:
        """The output, given the input. Raise AsrError, with the remedy, for input that cannot work."""
        return info

    def reach(self) -> int | None:
        """Frames on each side that one output frame depends on; None if the stage cannot stream."""
        return None

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        """Learn from the training data; `data.features(upstream)` is this stage's input."""
        return {}

    def apply(self, frames: Array, info: FrameInfo, params: Params) -> Array:
        """One utterance of at least one frame, described by `info`. Must not change `frames`."""
        raise NotImplementedError

    def apply_speaker(self, batch: Batch, info: FrameInfo, params: Params) -> Batch:
        """One speaker's utterances: at least one frame in all, though some may be empty."""
        done = Batch.of([self.apply(frames, info, params) for frames in batch.split() if len(frames)])
        return batch.with_frames(done.frames)


class TrainStage(Stage):
    """System and data -> a better system."""

    slot = "train"
    needs: ClassVar[frozenset[Need]] = frozenset({"model"})
    drops_transforms: ClassVar[bool] = False
    """Whether it undoes an earlier `sat`, as a new projection does."""

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        """The output of each front-end step after this stage, given those before it.

        Raise AsrError, with the remedy, for features that cannot work.
        """
        return chain

    def required_adapter(self) -> str | None:
        """The name of an `adapt` stage that the trained system cannot do without."""
        return None

    def train(self, system: System, data: Dataset) -> System:
        raise NotImplementedError


class AdaptStage(Stage):
    """Fitted once after training; then a system and one speaker's speech -> that speaker's system."""

    slot = "adapt"
    serves: ClassVar[str] = ""
    """If it works only as some training stage's required adapter: that stage, as a config writes it."""

    def check(self, info: FrameInfo) -> None:
        """Raise AsrError, with the remedy, for features that cannot work."""

    def stand_in(self) -> AdaptStage:
        """What does its job when an ablation leaves out the stage that it serves."""
        return self

    def per_utterance(self) -> bool:
        """Whether to adapt to each utterance alone, and not to a speaker's utterances together."""
        return False

    def fit(self, system: System, data: Dataset) -> Params:
        return {}

    def notes(self, params: Params) -> Sequence[Note]:
        """Tables and figures about what was fitted, for the report."""
        return ()

    def adapt(self, system: System, evidence: AdaptationData, params: Params) -> System:
        """The system with its Gaussians or its front-end changed."""
        raise NotImplementedError
