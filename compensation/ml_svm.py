"""Maximum-likelihood stochastic vector mapping (Wu, Huo & Zhu 2005; Huo & Zhu 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from asr.acoustic.gmm import Gmm
from asr.acoustic.stats import Additive, Posteriors
from asr.adaptation.fmllr import solve_rows
from asr.adaptation.rows import RowStats, free_entries, identity
from asr.arrays import Array, Params
from asr.search.alignment import Alignment
from asr.system.aligning import features_of
from asr.system.dataset import Dataset
from asr.system.evidence import Evidence
from asr.system.frames import Batch, FrameInfo
from asr.system.stage import AdaptStage, TrainStage
from asr.system.system import System
from asr.training.trainer import Schedule, Trainer
from compensation.mapping import (
    RegionOptions,
    VectorMapping,
    mapped_info,
    pulls,
    refuse_after_sat,
    with_mapping,
)

Form = Literal["soft", "hard", "affine", "affine_soft", "affine_hard", "piecewise_affine"]
AFFINE_PRIOR = 200.0
"""Frames of evidence for the identity in each matrix."""


@dataclass(frozen=True, eq=False)
class GroupStats(Additive):
    """For each group of regions, G_i = sum lam_i z z' and k_i = sum (rho_i + lam_i (x_i - y_i)) z.

    z is the frame's posteriors of the group's regions, after the unmapped frame y if there is a matrix.
    """

    counts: Array
    linear: Array
    """(groups, D, Z)."""
    quadratic: Array
    """(groups, D, Z, Z)."""

    @classmethod
    def of(
        cls, regions: Posteriors, starts: Array, inputs: Array, lam: Array, residuals: Array
    ) -> "GroupStats":
        """Group g owns regions starts[g]:starts[g+1], and no frame is in two. `inputs` may be (T, 0)."""
        width, group = int(np.diff(starts).max()), np.searchsorted(starts, regions.index, side="right") - 1
        size, n_groups = inputs.shape[1] + width, len(starts) - 1
        shares, owner = np.zeros((len(lam), width), np.float32), np.full(len(lam), -1)
        shares[regions.frame, regions.index - starts[group]], owner[regions.frame] = regions.weight, group
        stats = cls(
            np.zeros(n_groups),
            np.zeros((n_groups, lam.shape[1], size)),
            np.zeros((n_groups, lam.shape[1], size, size)),
        )
        for g in np.unique(group).tolist():
            own = np.flatnonzero((owner == g) & lam.any(axis=1))
            rows = RowStats.of(len(own), np.hstack([inputs[own], shares[own]]), lam[own], residuals[own])
            stats.counts[g], stats.linear[g] = rows.count, rows.linear[:, :-1]
            stats.quadratic[g] = rows.quadratic[:, :-1, :-1]
        return stats


def solve_biases(linear: Array, quadratic: Array, ridge: Array) -> Array:
    """(..., D, K): one K by K system for each dimension, with that dimension's `ridge`, (D,)."""
    damped = quadratic + ridge[:, None, None] * np.eye(linear.shape[-1])
    return np.linalg.solve(damped, linear[..., None])[..., 0]


def solve_affine(
    count: float, linear: Array, quadratic: Array, gmm: Gmm, ridge: Array, prior: float
) -> tuple[Array, Array]:
    """A - I, (D, D), and the biases, (D, K), of one group.

    The best biases are linear in A. Eliminating them leaves fMLLR's problem, with its Jacobian.
    """
    dim = len(linear)
    cross, damped = (
        quadratic[:, dim:, :dim],
        quadratic[:, dim:, dim:] + ridge[:, None, None] * np.eye(linear.shape[1] - dim),
    )
    slopes, offsets = (
        np.linalg.solve(damped, cross),
        solve_biases(linear[:, dim:], quadratic[:, dim:, dim:], ridge),
    )
    curvature = quadratic[:, :dim, :dim] - cross.transpose(0, 2, 1) @ slopes
    curvature += prior * ridge[:, None, None] * np.diag(gmm.variances.mean(axis=0))
    gradient = linear[:, :dim] - np.einsum("ikj,ik->ij", cross, offsets)
    rows = RowStats(count, np.zeros((dim, dim + 1)), np.tile(np.eye(dim + 1), (dim, 1, 1)))
    rows.linear[:, :dim], rows.quadratic[:, :dim, :dim] = (
        gradient + np.einsum("iij->ij", curvature),
        curvature,
    )
    change = solve_rows(rows, identity(dim), free_entries(dim, "full"))[:, :dim] - np.eye(dim)
    return change, offsets - np.einsum("ikj,ij->ik", slopes, change)


def updated_table(
    stats: GroupStats, starts: Array, gmm: Gmm, frames: float, prior: float = AFFINE_PRIOR
) -> Array:
    """The mapping that maximises Q, with `frames` of evidence for a bias of zero in each region."""
    ridge, sizes = (1 / gmm.variances).mean(axis=0), np.diff(starts)
    if stats.linear.shape[2] == sizes.max():
        biases = solve_biases(stats.linear, stats.quadratic, frames * ridge)
        return np.concatenate([b.T[:size] for b, size in zip(biases, sizes, strict=True)])
    tables = []
    for count, linear, quadratic, size in zip(
        stats.counts, stats.linear, stats.quadratic, sizes, strict=True
    ):
        change, biases = solve_affine(
            max(count, 1e-3), linear, quadratic, gmm, frames * ridge, prior / frames
        )
        tables += [np.vstack([change.T, bias]) for bias in biases.T[:size]]
    return np.array(tables, np.float32)


class MlSvm(TrainStage, RegionOptions):
    """Learns corrections for regions of noisy speech, and the model of the corrected speech, in turn.

    It needs transcribed speech in several conditions, and no stereo pairs (Wu, Huo & Zhu 2005).
    """

    name = "ml_svm"

    form: Form = Field(
        default="soft",
        description="soft and hard add the regions' biases; affine is one A y + b for each environment,"
        " to which affine_soft and affine_hard add biases; piecewise_affine has one for each region.",
    )
    rounds: int = Field(default=2, ge=1, le=50, description="Updates of the mapping.")
    iterations: int = Field(default=4, ge=1, le=100, description="EM iterations of the model after each.")

    def describe(self, chain: Sequence[FrameInfo]) -> Sequence[FrameInfo]:
        return (*chain, mapped_info(chain[-1]))

    def train(self, system: System, data: Dataset) -> System:
        refuse_after_sat(system, self.name)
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
        lam, rho = pulls(gmm, mapped.frames, alignment.posteriors(gmm.n_pdfs))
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
        default=20.0, gt=0, description="Frames of evidence for no change in each region."
    )

    def fit(self, system: System, data: Dataset) -> Params:
        return self.identity(system, data)

    def adapt(self, system: System, evidence: Evidence, params: Params) -> System:
        batch, gmm, stage = evidence.speech.features(system.frontend), system.model.gmm, VectorMapping()
        if not evidence.alignment.found.any():
            return system
        lam, rho = pulls(gmm, batch.frames, evidence.pdf_posteriors(system, silence_weight=1.0))
        regions, starts = stage.regions(batch, system.frontend.info, params), params["offsets"]
        stats = GroupStats.of(regions, starts, batch.frames[:, :0], lam, rho)
        return with_mapping(
            system, stage, {**params, "table": updated_table(stats, starts, gmm, self.prior_frames)}
        )
