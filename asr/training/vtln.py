"""Training on speech whose frequency axis is warped for each speaker's vocal tract."""

import logging
from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.adaptation.warping import WarpOptions, fit_target
from asr.system.aligning import align
from asr.system.dataset import Dataset
from asr.system.notes import Plot, Series
from asr.system.speaker_state import SpeakerState
from asr.system.stage import NEEDS_MODEL, Place, TrainStage
from asr.system.system import System
from asr.training.trainer import Schedule, Trainer

log = logging.getLogger(__name__)


class Vtln(TrainStage, Schedule, WarpOptions):
    """Finds each speaker's warp and retrains. Later stages keep the warps, so it may come early."""

    name = "vtln"
    iterations: int = Field(default=3, ge=1, le=1000, description="EM iterations.")
    alignments: int = Field(default=0, ge=0, le=1000, description="Times that Viterbi training realigns.")
    rounds: int = Field(
        default=6,
        ge=1,
        le=100,
        description="Times that the warps and the model that picks them are refitted.",
    )

    def place(self) -> Place:
        return Place(needs=NEEDS_MODEL, makes=("normalised speakers",), adapter="vtln")

    def train(self, system: System, data: Dataset) -> System:
        alignments = align(system, data)
        trials = self.training_trials(system, data, alignments, self.grid)
        target = fit_target(data, trials, self.rounds)
        if not target:
            log.warning(
                "vtln is left out: it needs audio, and %d frames of a speaker's speech", self.min_frames
            )
            return system
        shards = data.map(lambda found: {key: t.best_warp(target) for key, t in found.items()}, trials)
        warps = {key: warp for shard in shards for key, warp in shard.items()}
        states = {key: replace(system.speakers.get(key, SpeakerState()), warp=w) for key, w in warps.items()}
        trainer = Trainer(replace(system, speakers={**system.speakers, **states}), data, self, alignments)
        return trainer.run(self.name).noting(_histogram(list(warps.values())))


def _histogram(warps: list[float]) -> Plot:
    values, counts = np.unique(warps, return_counts=True)
    series = Series("speakers", np.array([f"{value:.2f}" for value in values]), counts, "bars")
    return Plot(
        "Warps of the training speakers", "warp", "speakers", (series,), "Below 1: a short vocal tract."
    )
