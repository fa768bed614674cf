"""Tandem features (Hermansky, Ellis & Sharma 2000): a classifier's scores beside the usual frames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.tying import GARBAGE_ID
from asr.arrays import Array
from asr.errors import AsrError
from asr.neural.network import TandemFeatures
from asr.neural.scorers import ScorerOptions, decorrelated, standardised
from asr.neural.tandem_adapter import with_inner_model
from asr.phones.labels import aligned_labels
from asr.phones.sample import Sample, count_labels, draw_sample
from asr.runtime.pool import Threads
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frame_map import FrameMap
from asr.system.frames import Batch, FrameInfo
from asr.system.held_out import HeldOut
from asr.system.notes import Note
from asr.system.options import Step
from asr.system.stage import NEEDS_MODEL, Place, TrainStage
from asr.system.system import System
from asr.training.trainer import Schedule, Trainer

SILENCE_SHARE = 0.15
"""The training sample has at most this many frames of silence for each frame of speech."""
WIDEST_INPUT, MOST_VALUES = 2000, 300_000_000
"""Limits on the number of input values in one example, and in all the examples together."""


class Tandem(TrainStage, Schedule, ScorerOptions):
    """Appends a phone classifier's decorrelated scores to the features, and retrains. Follow it with mllt."""

    name = "tandem"
    adapted: bool = Field(
        default=False, description="Set it after sat: the classifier then reads speaker-adapted features."
    )
    dim: int = Field(default=25, ge=1, le=500, description="Dimensions appended, if the scores have so many.")
    keep: int | None = Field(
        default=None,
        ge=0,
        description="Leading dimensions of the classifier's input that stay in the features. Left out: all.",
    )
    context: int = Field(default=2, ge=0, le=20, description="Frames on each side that the classifier reads.")
    stride: int = Field(default=3, ge=1, le=20, description="Distance between those frames.")
    frames: int = Field(default=1_500_000, ge=1000, description="Most frames to train on, roughly.")
    iterations: int = Field(default=2, ge=1, le=1000, description="EM iterations on the new features.")
    alignments: int = Field(default=0, ge=0, le=1000, description="Times that Viterbi training realigns.")

    def place(self) -> Place:
        once = {"tandem": "tandem: the features have a classifier's scores already; give 'tandem' once"}
        if not self.adapted:
            after_sat = "tandem: it follows sat, so write `tandem: {{adapted: true}}`, or move it before sat"
            return Place(NEEDS_MODEL, once | {"sat": after_sat}, makes=("tandem",))
        needs_sat = "tandem: `adapted: true` needs sat before it; add sat, or remove the option"
        needs = NEEDS_MODEL | {"normalised speakers": needs_sat}
        return Place(needs, once, makes=("tandem", "adapted tandem"), adapter=self.name)

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        if (width := chain[-1].dim * (2 * self.context + 1)) > WIDEST_INPUT:
            raise AsrError(f"tandem: {width} inputs are over the limit of {WIDEST_INPUT}; lower context")
        return (*chain, self._features(self.dim).describe(chain[-1]))

    def train(self, system: System, data: Dataset) -> System:
        step, notes = self._learn(system, data)
        frontend = replace(system.frontend, steps=(*system.frontend.steps, step))
        moved = replace(system, frontend=frontend, acoustic=None).noting(*notes)
        model = replace(system.model, gmm=Trainer(system, data, self).carry_over(moved))
        trained = Trainer(replace(moved, acoustic=model), data, self, align(system, data)).run(self.name)
        return with_inner_model(trained, system.model) if self.adapted else trained

    def _features(self, dim: int) -> TandemFeatures:
        return TandemFeatures(
            dim=dim, keep=self.keep, context=self.context, stride=self.stride, activation=self.activation
        )

    def _sample(self, system: System, data: Dataset) -> Sample:
        """Draw the classifier's training examples, labelled with their aligned pdfs.

        Speech that is held out for tuning is left out, since the classifier is not retrained without it.
        """
        tying, width = system.model.tying, system.frontend.info.dim * (2 * self.context + 1)
        features, held = features_of(system, data), HeldOut.of(data)

        def without_held(shard: Shard, batch: Batch, own: Array) -> Array:
            return np.where(np.repeat(held.others(shard), np.diff(batch.bounds)), own, -1)

        labels, silent = aligned_labels(system, data, np.arange(tying.n_pdfs)), tying.pdf_phone <= GARBAGE_ID
        if not all(utterance in held for utterance in data.utterances):
            labels = data.sharded(without_held, data.shards, features, labels)
        counts = count_labels(data, labels, tying.n_pdfs)
        if not counts[~silent].any():
            raise AsrError("tandem: no training frame is aligned to a phone; check the lexicon and the text")
        shares = np.where(
            silent, min(SILENCE_SHARE * counts[~silent].sum() / (counts[silent].sum() + 1), 1), 1
        )
        shares = shares * min(min(self.frames, MOST_VALUES / width) / (shares @ counts), 1)
        return draw_sample(data, features, labels, shares, self.context, self.stride)

    def _learn(self, system: System, data: Dataset) -> tuple[Step[FrameMap], tuple[Note, ...]]:
        sample, centre, scale = standardised(self._sample(system, data))
        seeded = self.model_copy(update={"seed": (self.seed + 7919 * data.context.seed) % 2**32})
        if self.classifier == "mlp":  # its steps are too short to send to other machines
            pool = data.context.pool if isinstance(data.context.pool, Threads) else Threads()
            speakers = {u.speaker or u.id for u in data.utterances if u.source is None}
            layers, notes = seeded.fit_mlp(sample, system.model, pool, len(speakers))
        else:
            layers, notes = seeded.fit_tree(sample, system.model)
        layers = decorrelated(layers, self.activation, sample, self.dim)
        params = {"centre": centre, "scale": scale} | {f"layer{i}": m for i, m in enumerate(layers)}
        return Step(self._features(layers[-1].shape[1] - 1), params), notes
