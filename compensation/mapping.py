"""Stochastic vector mapping: a piecewise map of the decoder's own features, trained through the model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Posteriors
from asr.arrays import Array, Params
from asr.errors import AsrError
from asr.system.affine import Affine
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Frontend
from asr.system.options import Step
from asr.system.stage import NEEDS_MODEL, Options, Place, TrainStage
from asr.system.system import System
from compensation.codebook import fit_environments, pruned, regions, restored, stored
from compensation.piecewise import PiecewiseStage


class VectorMapping(PiecewiseStage):
    """A learnt correction for each region of the features. Other stages add it; a config cannot."""

    name = "vector_mapping"
    hard: bool = Field(default=False, description="Use the likeliest region's correction, and not the mean.")

    def describe(self, info: FrameInfo) -> FrameInfo:
        return Affine(dim=info.dim).describe(info)

    def fit(self, data: Dataset, upstream: Frontend) -> Params:
        raise AsrError("'vector_mapping' is added by other stages; put 'ml_svm' under train")

    def regions(self, batch: Batch, info: FrameInfo, params: Params) -> Posteriors:
        return pruned(regions(restored(params), batch.frames, batch.bounds, self.hard))


class RegionOptions(Options):
    codewords: int = Field(default=32, ge=1, le=128, description="Regions in each environment.")
    environments: int = Field(
        default=8,
        ge=1,
        le=64,
        description="Clusters of noise. An utterance uses the likeliest one's regions.",
    )

    def identity(self, system: System, data: Dataset) -> Params:
        """The regions of the system's frames, each with no correction."""
        codebook = fit_environments(
            data, system.frontend, self.environments, self.codewords, speakers=system.speakers
        )
        return stored(codebook) | {"table": np.zeros_like(codebook.means)}


class MappingTraining(TrainStage, RegionOptions):
    """A training stage that ends the front-end with a mapping."""

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        return (*chain, VectorMapping().describe(chain[-1]))

    def place(self) -> Place:
        after_sat = f"'{self.name}' maps speech that is not yet adapted; under train, put it before sat"
        return Place(NEEDS_MODEL, refuses={"sat": after_sat})


def with_mapping(system: System, stage: VectorMapping, params: Params) -> System:
    return replace(system, frontend=system.frontend.then(stage, params))


def last_mapping(system: System) -> Step[VectorMapping] | None:
    step = system.frontend.steps[-1] if system.frontend.steps else None
    return Step(step.stage, step.params) if step and isinstance(step.stage, VectorMapping) else None


def derivatives(gmm: Gmm, frames: Array, pdf_posteriors: Posteriors) -> tuple[Array, Array]:
    """The curvature lam and the gradient rho of each frame's expected log-likelihood, (T, D) each.

    With Gaussian posteriors g_m, lam = sum_m g_m / v_m and rho = sum_m g_m (mu_m - x) / v_m. The posteriors
    may be negative, as numerator minus denominator, which gives the difference of two gradients.
    """
    natural = np.hstack([1 / gmm.variances, gmm.means / gmm.variances])
    lam, targets = np.hsplit(pdf_posteriors.of_gaussians(gmm, frames).expect(natural, len(frames)), 2)
    return lam, targets - lam * frames
