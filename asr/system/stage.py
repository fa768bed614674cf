"""The kinds of stage. A stage is a name and typed options, in one of four slots.

Stages are immutable. What one learns from data is a mapping of arrays (`Params`) that the system stores
and hands back, so every stage can be saved without pickle. The docstrings of a stage and its options are
what `asr stages` shows.
"""

from collections.abc import Sequence
from typing import ClassVar, Self

from asr.arrays import Params
from asr.corpus.utterance import Utterance
from asr.system.adaptation_data import AdaptationData
from asr.system.dataset import Dataset
from asr.system.frame_map import FrameMap
from asr.system.frames import FrameInfo
from asr.system.frontend import Frontend
from asr.system.notes import Note
from asr.system.options import Options, Place, Stage
from asr.system.source import AudioStage, FeatureSource, SpectrumStage
from asr.system.system import System

__all__ = [
    "AdaptStage",
    "AudioStage",
    "AugmentStage",
    "FeatureSource",
    "FrameStage",
    "Options",
    "Place",
    "SpectrumStage",
    "Stage",
    "TrainStage",
]
NEEDS_MODEL = {"model": "train: there is no model to start from; begin with monophone or whole_word"}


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

    def seeded(self, seed: int) -> Self:
        """The stage as it copies the training set in a run with this seed: its own `seed` option moves."""
        own = getattr(self, "seed", None)
        return self.model_copy(update={"seed": own + 7919 * seed}) if isinstance(own, int) else self


class FrameStage(FrameMap):
    """Frames -> frames, as a config may list it under `frontend`. `FrameMap` has the other methods."""

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        """Learn from the training data; `data.features(upstream)` is this stage's input."""
        return {}


class TrainStage(Stage):
    """System and data -> a better system."""

    slot = "train"

    def place(self) -> Place:
        return Place(needs=NEEDS_MODEL)

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        """The output of each front-end step after this stage, given those before it.

        Raise AsrError, with the remedy, for features that cannot work.
        """
        return chain

    def train(self, system: System, data: Dataset) -> System:
        raise NotImplementedError


class AdaptStage(Stage):
    """Fitted once after training; then a system and one speaker's speech -> that speaker's system."""

    slot = "adapt"

    def place(self) -> Place:
        return Place(makes=("adapted",))

    def check(self, info: FrameInfo) -> None:
        """Raise AsrError, with the remedy, for features that cannot work."""

    def per_utterance(self) -> bool:
        """Whether to adapt to each utterance alone, and not to a speaker's utterances together."""
        return False

    def needs_search(self) -> bool:
        """Whether the next adapter needs a new search, or can learn from the hypotheses that this one saw."""
        return True

    def fit(self, system: System, data: Dataset) -> Params:
        return {}

    def check_params(self, system: System, params: Params) -> None:
        """Raise ValueError or KeyError if arrays from a model file do not fit the system. See `expect`."""

    def notes(self, params: Params) -> Sequence[Note]:
        """Tables and figures about what was fitted, for the report."""
        return ()

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        """The system with its Gaussians, or its front-end's speaker state, changed."""
        raise NotImplementedError
