"""Speaker-adaptive training: the model learns from speech that fMLLR has already normalised."""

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
from asr.system.speaker_state import SpeakerState
from asr.system.stage import NEEDS_MODEL, Place, TrainStage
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

    def place(self) -> Place:
        return Place(needs=NEEDS_MODEL, makes=("normalised speakers", "sat"), adapter="fmllr")

    def train(self, system: System, data: Dataset) -> System:
        alignments = align(system, data)
        trainer = retie(
            system.model.tying, alignments, self._transformed(system, data, alignments), data, self
        )
        due = np.linspace(0, GROWING * self.iterations, self.transforms)[:-1].astype(int).tolist()

        def transform(iteration: int) -> None:
            if iteration in due:
                trainer.system = self._transformed(trainer.system, data, trainer.alignments)

        return trainer.run(self.name, tied_gaussians(data), transform)

    def _transformed(self, system: System, data: Dataset, alignments: Sharded[Alignment]) -> System:
        """The system with each training speaker's transform estimated against its model."""
        model, (frontend, label) = system.model, system.frontend.ending_in_transform()
        prior = model_prior(model.gmm, speech_shares(model, self.silence_weight))

        def estimate(
            shard: Shard, batch: Batch, alignment: Alignment, old: list[SpeakerState]
        ) -> dict[str, SpeakerState]:
            states = {}
            for (speaker, span), state in zip(shard.spans(), old, strict=True):
                posteriors = weighted_posteriors(alignment.part(span), model.tying, self.silence_weight)
                stats = frame_stats(model.gmm, batch.part(span).frames, posteriors)
                states[speaker.key] = self.refined(state, label, stats, prior)
            return states

        known = [
            [system.speakers.get(s.key, SpeakerState()) for s in shard.speakers] for shard in data.shards
        ]
        found = data.map(estimate, data.shards, features_of(system, data), alignments, known)
        return replace(
            system, frontend=frontend, speakers={k: v for states in found for k, v in states.items()}
        )
