"""Speaker-adaptive training: the model learns from speech that fMLLR has already normalised."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.adaptation.fmllr import TransformOptions, frame_stats, model_prior
from asr.runtime.sharded import Sharded
from asr.search.alignment import Alignment
from asr.system.adaptation_data import speech_shares, weighted_posteriors
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.frontend import SpeakerState
from asr.system.stage import TrainStage
from asr.system.system import System
from asr.training.sizes import tied_gaussians
from asr.training.trainer import GROWING, Schedule
from asr.training.triphone import TiedSchedule, retie


class Sat(TrainStage, TiedSchedule, TransformOptions):
    """New trees and Gaussians on features with one fMLLR transform for each speaker (Gales 1998)."""

    name = "sat"
    variance_smoothing: float = Field(
        default=40.0, ge=0, description=Schedule.model_fields["variance_smoothing"].description
    )
    transforms: int = Field(
        default=3, ge=1, le=100, description="Times that the speakers' transforms are estimated."
    )

    def required_adapter(self) -> str:
        return "fmllr"

    def train(self, system: System, data: Dataset) -> System:
        alignments = align(system, data)
        adapted = replace(system, voices=self._voices(system, data, alignments))
        trainer = retie(system.model.tying, alignments, adapted, data, self)
        due = np.linspace(0, GROWING * self.iterations, self.transforms)[:-1].astype(int).tolist()

        def transform(iteration: int) -> None:
            if iteration in due:
                voices = self._voices(trainer.system, data, trainer.alignments)
                trainer.system = replace(trainer.system, voices=voices)

        trained = trainer.run(self.name, tied_gaussians(data), transform)
        return trainer.with_first_pass(trained)

    def _voices(
        self, system: System, data: Dataset, alignments: Sharded[Alignment]
    ) -> Mapping[str, SpeakerState]:
        model = system.model
        prior = model_prior(model.gmm, speech_shares(model, self.silence_weight))

        def estimate(
            shard: Shard, batch: Batch, alignment: Alignment, old: list[SpeakerState]
        ) -> dict[str, SpeakerState]:
            voices = {}
            for (speaker, span), voice in zip(shard.spans(), old, strict=True):
                own = alignment.part(span)
                posteriors = weighted_posteriors(own, model.tying, self.silence_weight)
                stats = frame_stats(model.gmm, batch.part(span).frames, posteriors)
                voices[speaker.key] = replace(voice, steps=self.refined(voice.steps, stats, prior))
            return voices

        known = [[system.voices.get(s.key, SpeakerState()) for s in shard.speakers] for shard in data.shards]
        found = data.map(estimate, data.shards, features_of(system, data), alignments, known)
        return {key: voice for voices in found for key, voice in voices.items()}
