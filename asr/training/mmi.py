"""Boosted maximum mutual information training."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import Field

from asr.acoustic.extended import extended_baum_welch
from asr.acoustic.model import AcousticModel
from asr.acoustic.stats import Additive, Moments, Posteriors
from asr.runtime.progress import track
from asr.search.alignment import Alignment
from asr.search.beam import Beam
from asr.search.graph import Graph
from asr.system.aligning import align, features_of
from asr.system.dataset import Dataset, Shard
from asr.system.frames import Batch
from asr.system.notes import Plot, Series
from asr.system.stage import TrainStage
from asr.system.system import System
from asr.training.discriminative import DENOMINATOR, Contrast, denominator_graphs, path_posteriors


@dataclass(frozen=True, eq=False)
class _Statistics(Additive):
    numerator: Moments
    denominator: Moments
    agreement: float
    frames: int


class Mmi(TrainStage):
    """Boosted MMI with I-smoothing: moves Gaussians away from the words that they are confused with."""

    name = "mmi"
    iterations: int = Field(default=4, ge=1, le=100, description="Extended Baum-Welch updates.")
    boost: float = Field(
        default=0.1, ge=0, le=10, description="Boost of a competing path for each frame with a wrong phone."
    )
    smoothing: float = Field(default=400.0, ge=0, description="I-smoothing: frames of the previous model.")
    step: float = Field(default=2.0, gt=0, description="The constant E; smaller takes larger steps.")
    acoustic_scale: float = Field(default=0.07, gt=0, le=1, description="Smaller lets more paths compete.")

    def train(self, system: System, data: Dataset) -> System:
        beam = replace(DENOMINATOR, lm_weight=1 / self.acoustic_scale)
        columns = (
            data.shards,
            features_of(system, data),
            align(system, data),
            denominator_graphs(system, data, beam),
        )
        agreement = []
        for _ in track(range(self.iterations), self.name):
            stats = data.sum(partial(self._count, system.model, beam), *columns)
            gmm = extended_baum_welch(
                system.model.gmm, stats.numerator, stats.denominator, self.smoothing, self.step
            )
            system = system.with_gmm(gmm)
            agreement.append(stats.agreement / max(stats.frames, 1))
        series = Series(self.name, np.arange(self.iterations), np.array(agreement))
        return system.noting(Plot("MMI training", "updates", "posterior of the reference's state", (series,)))

    def _count(
        self,
        model: AcousticModel,
        beam: Beam,
        shard: Shard,
        batch: Batch,
        reference: Alignment,
        graphs: list[Graph],
    ) -> _Statistics:
        contrasts, starts = [], []
        for (_, span), graph in zip(shard.spans(), graphs, strict=True):
            own = reference.part(span)
            contrasts.append(
                Contrast.of(own, path_posteriors(graph, model, batch.part(span), beam, self.boost, own)[0])
            )
            starts.append(batch.bounds[span.start])
        sides = [c.numerator for c in contrasts], [c.denominator for c in contrasts]
        numerator, denominator = (
            Posteriors.join(side, starts).of_gaussians(model.gmm, batch.frames).moments(batch.frames)
            for side in sides
        )
        return _Statistics(numerator, denominator, sum(c.agreement for c in contrasts), len(batch.frames))
