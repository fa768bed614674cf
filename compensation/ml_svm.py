"""Maximum-likelihood stochastic vector mapping (Wu, Huo & Zhu 2005; Huo & Zhu 2006)."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.arrays import Array, Params
from asr.search.alignment import Alignment
from asr.system.adaptation_data import AdaptationData
from asr.system.aligning import features_of
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.stage import AdaptStage
from asr.system.system import System
from asr.training.trainer import Schedule, Trainer
from compensation.codebook import validate_codebook
from compensation.mapping import MappingTraining, RegionOptions, VectorMapping, derivatives, with_mapping
from compensation.ml_tables import GroupStats, updated_table

Form = Literal["soft", "hard", "affine", "affine_soft", "affine_hard", "piecewise_affine"]


class MlSvm(MappingTraining):
    """Learns corrections for regions of noisy speech, and the model of the corrected speech, in turn.

    It needs transcribed speech in several conditions, and no stereo pairs (Wu, Huo & Zhu 2005).
    """

    name = "ml_svm"

    form: Form = Field(
        default="affine",
        description="soft and hard add the regions' biases; affine is one A y + b for each environment,"
        " to which affine_soft and affine_hard add biases; piecewise_affine has one for each region.",
    )
    rounds: int = Field(default=2, ge=1, le=50, description="Updates of the mapping.")
    iterations: int = Field(default=4, ge=1, le=100, description="EM iterations of the model after each.")

    def train(self, system: System, data: Dataset) -> System:
        stage = VectorMapping(hard=self.form.endswith("hard") or self.form == "piecewise_affine")
        params, unmapped, base = dict(self.identity(system, data)), features_of(system, data), system.frontend
        trainer = Trainer(
            system, data, Schedule(iterations=self.rounds * self.iterations, alignments=self.rounds - 1)
        )
        offsets = params["offsets"]
        starts = np.arange(offsets[-1] + 1) if self.form == "piecewise_affine" else offsets

        def remap(iteration: int) -> None:
            if iteration % self.iterations == 0:
                gmm = trainer.system.model.gmm
                count = partial(self._count, stage, dict(params), starts, gmm, base.info)
                params["table"] = self._table(
                    data.sum(count, unmapped, trainer.features, trainer.alignments), starts, gmm
                )
                trainer.system = with_mapping(replace(trainer.system, frontend=base), stage, dict(params))

        return trainer.run(self.name, before=remap)

    def _count(
        self,
        stage: VectorMapping,
        params: Params,
        starts: Array,
        gmm: Gmm,
        info: FrameInfo,
        unmapped: Batch,
        mapped: Batch,
        alignment: Alignment,
    ) -> GroupStats:
        lam, rho = derivatives(gmm, mapped.frames, alignment.posteriors(gmm.n_pdfs))
        regions, y = stage.regions(unmapped, info, params), unmapped.frames
        if self.form == "affine":  # all of an environment's regions count as one
            labels = np.full(len(y), -1)
            labels[regions.frame] = np.searchsorted(starts, regions.index, side="right") - 1
            regions, starts = Posteriors.of_labels(labels, len(starts) - 1), np.arange(len(starts))
        return GroupStats.of(
            regions, starts, y if "affine" in self.form else y[:, :0], lam, rho + lam * (mapped.frames - y)
        )

    def _table(self, stats: GroupStats, starts: Array, gmm: Gmm) -> Array:
        if self.form == "affine":
            return np.repeat(updated_table(stats, np.arange(len(starts)), gmm, 1.0), np.diff(starts), axis=0)
        return updated_table(stats, starts, gmm, 1.0)


class UnsupervisedSvm(AdaptStage, RegionOptions):
    """Fits a bias for each region to a speaker's hypotheses, after Zhu & Huo (2007).

    The biases add to those of any mapping that was trained.
    """

    name = "ml_svm"

    environments: int = Field(
        default=1, ge=1, le=64, description=RegionOptions.model_fields["environments"].description
    )
    prior_frames: float = Field(
        default=20.0, gt=0, description="Frames of prior that draw each region's bias to zero."
    )

    def fit(self, system: System, data: Dataset) -> Params:
        return {name: array for name, array in self.identity(system, data).items() if name != "table"}

    def check_params(self, system: System, params: Params) -> None:
        validate_codebook(params, system.model.gmm.dim)

    def adapt(self, system: System, data: AdaptationData, params: Params) -> System:
        batch, gmm, stage = data.speech.features(system.frontend), system.model.gmm, VectorMapping()
        if not data.alignment.found.any():
            return system
        lam, rho = derivatives(gmm, batch.frames, data.pdf_posteriors(system, silence_weight=1.0))
        regions, starts = stage.regions(batch, system.frontend.info, params), params["offsets"]
        stats = GroupStats.of(regions, starts, batch.frames[:, :0], lam, rho)
        return with_mapping(
            system, stage, {**params, "table": updated_table(stats, starts, gmm, self.prior_frames)}
        )
