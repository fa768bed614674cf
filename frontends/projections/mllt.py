"""The maximum-likelihood linear transform, or semi-tied covariance (Gopinath 1998; Gales 1999)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Additive, Posteriors
from asr.arrays import Array, offsets_of, ranges
from asr.search.alignment import Alignment
from asr.system.adaptation_data import pdf_weights
from asr.system.affine import Affine
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from asr.system.frontend import Steps
from asr.system.notes import Curve
from asr.system.options import Step
from asr.system.stage import TrainStage
from asr.system.system import System
from asr.training.trainer import Schedule, Trainer
from frontends.projections.determinant import sweep

SWEEPS = 10
ENOUGH_FRAMES = 300_000
"""Larger sets are subsampled to about this many frames, since the matrix has only D^2 entries."""
PRIOR_FRAMES = 100.0
"""Frames of the model's own diagonal covariances added to the statistics, to keep them invertible."""
RUN, RUNS = 16, 256
"""Frames of one Gaussian in one product, and products in one block."""


@dataclass(frozen=True, eq=False)
class Residuals(Additive):
    count: float
    scatters: Array
    """(D, D, D): for each i, the sum of (x - mean)(x - mean)' / variance_i."""

    @classmethod
    def of(cls, gmm: Gmm, frames: Array, gaussians: Array) -> "Residuals":
        """Accumulate `frames`, (T, D), each assigned to one of `gaussians`, (T,).

        For speed, outer products are summed over runs of one Gaussian's frames before they are weighted.
        """
        dim, order = gmm.dim, np.argsort(gaussians, kind="stable")
        sizes = np.bincount(gaussians, minlength=len(gmm.weights))
        runs = -(-sizes // RUN)
        padded = np.zeros((runs.sum(), RUN, dim), np.float32)
        residuals = frames[order] - gmm.means.astype(np.float32)[gaussians[order]]
        padded.reshape(-1, dim)[ranges(RUN * offsets_of(runs)[:-1], sizes)] = residuals
        precisions = np.repeat(1 / gmm.variances.astype(np.float32), runs, axis=0)
        scatters = np.zeros((dim, dim * dim))
        for start in range(0, len(padded), RUNS):
            block = padded[start : start + RUNS]
            products = np.ascontiguousarray(block.transpose(0, 2, 1)) @ block
            scatters += precisions[start : start + RUNS].T @ products.reshape(len(block), -1)
        return cls(len(frames), scatters.reshape(dim, dim, dim))

    def transform(self, gmm: Gmm) -> Array:
        """The square matrix that makes the frames likeliest under the model's variances."""
        prior = (1 / gmm.variances).T @ gmm.variances / len(gmm.variances)
        scatters = self.scatters + PRIOR_FRAMES * prior[:, None] * np.eye(gmm.dim)
        inverses, matrix = np.linalg.inv(scatters / (self.count + PRIOR_FRAMES)), np.eye(gmm.dim)
        for _ in range(SWEEPS):
            matrix = sweep(matrix, inverses)
        return matrix


def _evenly(weights: Array) -> Array:
    """Systematic sampling: the indices at which the running total of `weights` passes a whole unit."""
    return np.flatnonzero(np.diff(np.floor(np.cumsum(weights, dtype=float) + 0.5), prepend=0))


def followed_by(steps: Steps, matrix: Array) -> Steps:
    """The steps and then a square matrix, which joins the last step if that is affine."""
    if steps and isinstance(steps[-1].stage, Affine):
        return (*steps[:-1], Step(steps[-1].stage, {"matrix": matrix @ steps[-1].params["matrix"]}))
    return (*steps, Step(Affine(dim=len(matrix)), {"matrix": np.pad(matrix, ((0, 0), (0, 1)))}))


class Mllt(TrainStage, Schedule):
    """A square transform that fits the features to diagonal covariances, learnt between EM iterations."""

    name = "mllt"
    updates: int = Field(default=3, ge=1, le=1000, description="The first iterations that update the matrix.")
    silence_weight: float = Field(
        default=0.1, ge=0, le=1, description="What a frame of silence counts for in the statistics."
    )
    iterations: int = Field(default=6, ge=1, le=1000, description="EM iterations.")
    alignments: int = Field(default=1, ge=0, le=1000, description="Times that Viterbi training realigns.")

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        return (*chain, Affine(dim=chain[-1].dim).describe(chain[-1]))

    def train(self, system: System, data: Dataset) -> System:
        trainer = Trainer(system, data, self)
        matrix, jacobians = np.eye(system.model.gmm.dim), []

        def rotate(iteration: int) -> None:
            nonlocal matrix
            if iteration < self.updates:
                gmm = trainer.system.model.gmm
                change = self._residuals(trainer).transform(gmm)
                matrix = change @ matrix
                trainer.system = replace(
                    trainer.system.with_gmm(replace(gmm, means=gmm.means @ change.T)),
                    frontend=replace(system.frontend, steps=followed_by(system.frontend.steps, matrix)),
                )
            jacobians.append(np.linalg.slogdet(matrix)[1])

        trained = trainer.run(self.name, before=rotate)
        *earlier, curve = trained.notes
        assert isinstance(curve, Curve)
        curve = replace(curve, log_likelihood=curve.log_likelihood + jacobians)
        return replace(trained, notes=(*earlier, curve))

    def _residuals(self, trainer: Trainer) -> Residuals:
        gmm, tying = trainer.system.model.gmm, trainer.system.model.tying
        weights = pdf_weights(tying, self.silence_weight)
        weights /= max(math.ceil(weights[gmm.pdf] @ gmm.counts / ENOUGH_FRAMES), 1)

        def count(batch: Batch, alignment: Alignment) -> Residuals:
            frame = _evenly(np.append(weights, 0)[alignment.pdf])
            states = Posteriors(frame, alignment.pdf[frame], np.ones(len(frame)), gmm.n_pdfs)
            shares = states.of_gaussians(gmm, batch.frames)
            picked = _evenly(shares.weight)
            return Residuals.of(gmm, batch.frames[shares.frame[picked]], shares.index[picked])

        return trainer.data.sum(count, trainer.features, trainer.alignments)
